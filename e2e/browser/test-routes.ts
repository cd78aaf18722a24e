/** A route that asks for a review with a form, pays, and has a model say so. */
export const payment = (prompt = 'Say what was paid.') => `
route: payment
workflow_id: payment
tool_manifest: payment
goal_schema:
  type: object
  required: [account, amount]
  properties:
    account: { type: integer }
    amount: { type: number, multipleOf: 0.01 }
    memo: { type: string }
---
workflow: payment
stages:
  - { id: look_up, tool: look_up }
  - id: review
    type: human_gate
    gate:
      form:
        type: object
        required: [limit]
        properties:
          limit: { type: number }
          fee: { type: number, default: 2.50 }
  - id: pay
    tool: pay
    input: { limit: outputs.review.limit, fee: outputs.review.fee }
  - { id: say, llm_role: synthesis, prompt: ${prompt} }
---
manifest: payment
tools: [look_up, pay]
---
capability: look_up
invoke: { service: bank, url: /look-up }
send: [account]
effect: read
retry: { attempts: 2, backoff: 1ms }
---
capability: pay
invoke: { service: bank, url: /pay }
send: [account, amount, limit, fee]
`;

/** A route whose goal has a field of each kind. */
export const SURVEY = `
route: survey
workflow_id: two_gates
goal_schema:
  type: object
  required: [agreed, declined, lines, notes, rate, address]
  properties:
    agreed: { type: boolean }
    declined: { type: boolean }
    unasked: { type: boolean }
    rate: { type: number, enum: [1.10, 2.50] }
    channel: { enum: [post, email] }
    code: { type: string, pattern: '(?i)^[a-z]+$' }
    day: { type: string, format: date }
    lines: { type: array, items: { type: number } }
    notes: { type: array, items: { type: string } }
    extras: { type: array, items: { type: string } }
    address: { type: object, properties: { town: { type: string } } }
    employer: { type: object, required: [name], properties: { name: { type: string } } }
`;

/** A route with no calls: two gates, one after the other. */
export const TWO_GATES = `
route: two_gates
workflow_id: two_gates
---
workflow: two_gates
states:
  first:
    transitions:
      pass: { target: second, actor: human }
  second:
    transitions:
      finish: { target: done, actor: human }
  done: { terminal: true }
`;

/** 200 states in a row. Each can be refused, and every tenth can go back. The run waits halfway. */
export function longMachine(): string {
  const states = Array.from({ length: 198 }, (_, n) => {
    const next = n === 197 ? 'done' : `check_${n + 1}`;
    const moves = [
      `refuse_${n}: { target: refused, actor: deterministic, guard: has(goal.refuse) }`,
      `pass_${n}: { target: ${next}, actor: ${n === 100 ? 'agent' : 'deterministic'} }`,
      ...(n % 10 === 0 && n > 0 ? [`redo_${n}: { target: check_${n - 4}, actor: agent }`] : []),
    ];
    return `  check_${n}: { transitions: { ${moves.join(', ')} } }`;
  });
  return `
route: long
workflow_id: long
---
workflow: long
states:
${states.join('\n')}
  done: { terminal: true }
  refused: { terminal: true, status: rejected }
`;
}
