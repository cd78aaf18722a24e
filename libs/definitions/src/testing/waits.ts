import { check, errorCodes, messages, tool } from './files';

const SIGNALS = [
  {
    signal: 'paid',
    senders: { roles: ['bank'] },
    schema: {
      type: 'object',
      properties: { amount: { type: 'number' } },
      additionalProperties: false,
    },
  },
  { signal: 'withdrawn', senders: { claims: ['cases:write'] } },
];

const LIBRARY = [
  ...SIGNALS,
  { calendar: 'us', zone: 'America/New_York', holidays: ['2027-01-18'] },
  tool('look', { effect: 'read' }),
  tool('pay'),
  tool('nudge'),
];

/** The route `r`, which holds its own steps. A capability in `more` replaces the one of its id. */
export function waiting(steps, route = {}, ...more) {
  const replaced = more.map(({ capability }) => capability ?? '');
  return [
    { route: 'r', ...(Array.isArray(steps) ? { stages: steps } : { states: steps }), ...route },
    ...LIBRARY.filter(({ capability }) => !replaced.includes(capability)),
    ...more,
  ];
}

export const codesOf = (...given) => errorCodes(check(...waiting(...given)));

/** Each problem without its place. */
export const problemsOf = (...given) =>
  messages(check(...waiting(...given))).map((text) => text.replace(/^\S+ /, ''));

export const FOR_PAID = { signal: 'paid', key: 'goal.id', timeout: '3d' };
export const POLL = { until: 'outputs.p.done', every: '1m', timeout: '1d' };
export const interruptTo = (next) => [{ signal: 'withdrawn', key: 'goal.id', next }];
export const gate = (id, options = {}, more = {}) => ({
  id,
  type: 'human_gate',
  gate: options,
  ...more,
});
export const auto = (target, more = {}) => ({ target, actor: 'deterministic', ...more });
export const calling = (subject) => ({ executor: { kind: 'tool', subject } });

export const deadline = (call = {}, more = {}) => ({
  deadlines: [{ at: "now + duration('24h')", do: { id: 'd', tool: 'pay', ...call }, ...more }],
});
