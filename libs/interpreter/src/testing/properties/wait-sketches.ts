// Sketches and scripts with all that takes time: waits, polls, questions, interrupts, reminders, deadlines.
import fc from 'fast-check';
import { oneOf, sometimes, sparse, upTo } from './arbitraries';
import { fate, gate, scriptOf, step, target, task, turn, workflow, WORKS } from './sketches';

const merged = (...parts: fc.Arbitrary<any>[]) =>
  fc.tuple(...parts).map((values) => Object.assign({}, ...values));

const way = fc.oneof(target, oneOf('reject', 'entry'));

const busyGate = merged(
  gate,
  sparse({
    interrupt: sometimes(65, way),
    reminds: sometimes(50, oneOf('notify', 'roles', 'roles')),
    extraMove: sometimes(40, way),
  }),
);

/** It comes before its step's gate. With no `kind`, it waits for a signal. */
const pause = sparse({
  kind: sometimes(70, oneOf('poll', 'poll', 'poll', 'ask', 'ask', 'timer', 'set')),
  timeout: sometimes(50, way),
  isFixed: sometimes(15),
  interrupt: sometimes(40, way),
  wakes: sometimes(60),
  asksPeople: sometimes(50),
  readsLabel: sometimes(35),
  private: sometimes(25),
});

const waitingStep = (works: string[], theme = {}) =>
  step(works, {
    fanOut: sometimes(20, oneOf('for_each', 'parallel')),
    compensated: sometimes(60),
    controlled: sometimes(15),
    gateBefore: sometimes(35, busyGate),
    ownGate: sometimes(20, busyGate),
    pause: sometimes(65, pause),
    alsoReads: sometimes(65, oneOf('pause', 'pause', 'signals', 'deadline', 'deadline')),
    ...theme,
  });

const deadline = sparse({
  ...task(['idempotent', 'reconciled']),
  minutes: sometimes(90, oneOf(10, 10, 40, 70)),
  unless: sometimes(45, oneOf('first', 'last')),
});

const waitingWorkflow = (size: number, works: string[], theme = {}) =>
  workflow(size, works, {
    steps: upTo(size, waitingStep(works, theme), size - 1),
    limit: sometimes(20, oneOf({ max_steps: 5 }, { timeout: '50m' }, { timeout: '90m' })),
    deadlines: sometimes(55, upTo(2, deadline, 1)),
  });

export const waitingSketches = sparse({
  main: waitingWorkflow(3, [...WORKS, 'child', 'child', 'child', 'detached']),
  child: waitingWorkflow(2, WORKS),
});

const waitingTurn = merged(
  turn,
  sparse({
    dawdles: sometimes(30),
    cancels: sometimes(12),
    wakes: sometimes(40),
    interrupts: sometimes(25, oneOf('before', 'after', 'after')),
    claim: sometimes(25, oneOf('keep', 'leave', 'leave', 'release')),
  }),
);

const intrusion = fc.tuple(
  fc.nat(25),
  oneOf(
    ...['minutes', 'minutes', 'minutes', 'hour', 'ruled', 'ruled', 'nudged', 'withdrawn'],
    ...['crash', 'outsiders', 'outsiders', 'cancel', 'park', 'late'],
  ),
);

export const waitingScripts = upTo(
  4,
  scriptOf({
    fates: upTo(12, fate),
    turns: upTo(16, waitingTurn),
    intrusions: sometimes(80, upTo(4, intrusion)),
  }),
  1,
);
