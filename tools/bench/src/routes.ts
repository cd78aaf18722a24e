export const GOAL = { customer_id: 'customer-7', purchase_id: 'purchase-42', amount: 19.99 };

const INPUT = {
  type: 'object',
  required: ['customer_id'],
  properties: { customer_id: { type: 'string' }, amount: { type: 'number' } },
};

export const capability = (id: string, more: object = {}): object => ({
  capability: id,
  invoke: { service: 'bank', method: 'POST', url: `/${id}` },
  ...('input_schema' in more ? {} : { send: 'all' }),
  ...more,
});

export interface BenchStage {
  readonly id: string;
  readonly tool?: string;
  readonly [key: string]: unknown;
}

export function stageList(id: string, stages: readonly BenchStage[], more: object = {}): object[] {
  const tools = [...new Set(stages.flatMap(({ tool }) => tool ?? []))];
  return [
    { route: id, workflow_id: id, tool_manifest: id, prompt_id: 'confirm', ...more },
    { manifest: id, tools },
    { workflow: id, stages },
  ];
}

/** Three tool calls and one model call: the work that every contestant does. */
export const REFUND_STAGES: readonly BenchStage[] = [
  { id: 'lookup', tool: 'lookup' },
  { id: 'check', tool: 'check' },
  { id: 'post', tool: 'post' },
  { id: 'confirm', llm_role: 'synthesis' },
];

/** What every scenario's stack has published. */
export const SHARED: readonly object[] = [
  { prompt: 'confirm', host: 'Confirm the refund from the stage outputs only.' },
  capability('lookup', { effect: 'read' }),
  capability('check', { effect: 'read' }),
  capability('post'),
  capability('narrow', { input_schema: INPUT }),
  ...stageList('refund', REFUND_STAGES, { required_claims: ['refunds:write'] }),
  ...stageList('gated', [
    { id: 'lookup', tool: 'lookup' },
    { id: 'post', tool: 'post', side_effect: true, gate: { roles: ['approver'], timeout: '7d' } },
  ]),
];

export const asText = (documents: readonly object[]): string =>
  documents.map((document) => JSON.stringify(document)).join('\n---\n');
