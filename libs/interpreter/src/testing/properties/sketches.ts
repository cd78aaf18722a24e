// A generated case is plain data, in which every absent key means the simplest thing. So a failing
// case shrinks to the few keys that matter, and can be pasted into a test.
import fc from 'fast-check';
import { oneOf, sometimes, sparse, upTo } from './arbitraries';

/** The step itself, the gate or step before it, the first step, or the next one. */
export const target = oneOf('self', 'previous', 'first', 'next');

export const gate = sparse({
  senior: sometimes(50),
  approvals: sometimes(55, oneOf(2, 2, 2, 3)),
  excludes: sometimes(35),
  admitsInitiator: sometimes(15),
  form: sometimes(60, oneOf('optional', 'required')),
  timeout: sometimes(25, target),
  onReject: sometimes(40, target),
  notifies: sometimes(15),
  private: sometimes(15),
});

/** With no `work`, a task is a write. */
export const task = (works: string[]) => ({
  work: sometimes(70, oneOf(...works)),
  reads: sometimes(75, oneOf('output', 'output', 'output', 'error', 'iban', 'comments')),
  readsTime: sometimes(15),
  sendsAll: sometimes(45),
  redacts: sometimes(25),
  private: sometimes(25),
  compensated: sometimes(25),
});

export const step = (works: string[], theme = {}) =>
  sparse({
    ...task(works),
    fanOut: sometimes(55, oneOf('for_each', 'for_each', 'parallel')),
    beside: sometimes(70, sparse(task(works))),
    continues: sometimes(35),
    againAll: sometimes(25),
    actor: sometimes(55, oneOf('human', 'human', 'agent')),
    moveForm: sometimes(50, oneOf('optional', 'required')),
    gateBefore: sometimes(35, gate),
    ownGate: sometimes(25, gate),
    sideEffect: sometimes(30),
    controlled: sometimes(30),
    screened: sometimes(12),
    onFailure: sometimes(70, fc.oneof(oneOf('escalate', 'repair', 'repair', 'by_code'), target)),
    repairGate: sometimes(70, gate),
    loopsTo: sometimes(15, target),
    ...theme,
  });

/** Some situations need many keys at once, and chance alone would seldom bring them together. */
const THEMES = [
  {
    work: sometimes(30, oneOf('idempotent', 'reconciled', 'reconciled')),
    fanOut: sometimes(95, oneOf('for_each', 'for_each', 'parallel')),
    againAll: sometimes(35),
    onFailure: sometimes(90, oneOf('repair', 'repair', 'self', 'escalate')),
    loopsTo: sometimes(35, oneOf('self')),
  },
  {
    gateBefore: sometimes(95, gate),
    ownGate: sometimes(5, gate),
    sideEffect: sometimes(60),
    controlled: sometimes(60),
    actor: sometimes(15, oneOf('human')),
    onFailure: sometimes(60, oneOf('escalate')),
  },
  {
    work: sometimes(90, oneOf('model', 'model', 'query', 'read', 'script')),
    reads: sometimes(90, oneOf('output', 'output', 'error')),
    private: sometimes(45),
    onFailure: sometimes(60, oneOf('next')),
  },
];

const CHILD_THEME = {
  work: sometimes(95, oneOf('child')),
  reads: sometimes(90, oneOf('output', 'output', 'output', 'iban')),
};

const anyStep = (works: string[]) =>
  fc.oneof(
    ...[{}, works.includes('child') ? CHILD_THEME : {}, ...THEMES].map((each) => step(works, each)),
  );

export const WORKS = ['read', 'idempotent', 'reconciled', 'model', 'model', 'query', 'script'];

export const workflow = (size: number, works: string[], theme = {}) =>
  sparse({
    steps: upTo(size, anyStep(works), 1),
    isStateMachine: sometimes(35),
    modelDecides: sometimes(40),
    redacts: sometimes(65),
    limit: sometimes(10, oneOf({ max_steps: 5 }, { max_model_calls: 2 }, { timeout: '90m' })),
    ...theme,
  });

export const sketches = sparse({
  main: workflow(3, [...WORKS, 'child', 'child', 'detached']),
  child: sometimes(90, workflow(2, WORKS)),
});

/** `lost` applies the request and loses the reply. `dropped` looks the same, and applies nothing. */
export const fate = fc.oneof(
  { withCrossShrink: true },
  { weight: 7, arbitrary: fc.constant('ok') },
  { weight: 2, arbitrary: fc.constant('other') },
  { weight: 4, arbitrary: fc.constant('refused') },
  { weight: 2, arbitrary: fc.constant('lost') },
  { weight: 3, arbitrary: oneOf('dropped', 'dropped', 'not_sent', 'throttled', 'conflict', 'odd') },
);

export const turn = sparse({
  who: sometimes(60, fc.integer({ min: 1, max: 5 })),
  isTooLate: sometimes(25),
  move: sometimes(25, fc.integer({ min: 1, max: 3 })),
  entry: sometimes(45, oneOf('own', 'own', 'own', 'copied', 'empty', 'mask', 'unfit')),
  items: sometimes(30, oneOf(['b', 'a', 'a'], ['a', 'c'])),
});

const intrusion = fc.tuple(
  fc.nat(25),
  oneOf('crash', 'crash', 'hour', 'outsiders', 'outsiders', 'cancel', 'park', 'late'),
);

/** What the world does to a run. When a list runs out, everything goes well from there on. */
export const scriptOf = (theme = {}) =>
  sparse({
    fates: upTo(30, fate),
    turns: upTo(16, turn),
    order: sometimes(50, upTo(30, fc.nat(3))),
    intrusions: sometimes(50, upTo(3, intrusion)),
    resumes: sometimes(70, oneOf(1, 2)),
    repeatsMasks: sometimes(70),
    ...theme,
  });

export const severalScripts = upTo(4, scriptOf(), 1);
