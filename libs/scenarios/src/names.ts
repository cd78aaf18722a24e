// What a scenario calls the parts of a run.
import type { Call, Request, TrailEntry } from '@interlock/interpreter';
import { exitsOf, tasksOf, type Workflow } from '@interlock/plan';
import { didYouMean } from '@interlock/text';
import { type Path, ScenarioError } from './problem';
import type { Scenario } from './scenario';

const PURPOSES = ['reconcile', 'compensate', 'notify', 'decide'];

/** Chain entries that Interlock adds itself. */
const BUILT_IN = [
  'approve',
  'reject',
  'retry',
  'escalate',
  'abandon',
  'confirm_done',
  'resume',
  'skip',
  'continue',
  'answer',
];

/** The key of a call under `replies` and `requests`. */
export const callName = ({ step, purpose }: Pick<Call, 'step' | 'purpose'>): string =>
  purpose === 'task' || purpose === 'deadline' ? step : `${step}.${purpose}`;

export function urlOf(request: Request): string | undefined {
  if (request.kind === 'http') return `${request.method} ${request.path}`;
  return request.kind === 'grpc' ? request.rpc : undefined;
}

export function pathEntry({ transition, ok, move, compensation }: TrailEntry): string {
  const undone = ok ? 'undone' : 'not undone';
  const remark = compensation ? undone : (move ?? (ok ? undefined : 'failed'));
  return remark ? `${transition} (${remark})` : transition;
}

/** Every stage, state, transition and member of a `parallel`. */
export function stepNames({ states }: Workflow): Set<string> {
  const transitions = states.flatMap(exitsOf);
  return new Set([
    ...states.map(({ name }) => name),
    ...transitions.map(({ step }) => step),
    ...transitions.flatMap(tasksOf).map(({ name }) => name),
  ]);
}

export const pollNames = ({ states }: Workflow): Set<string> =>
  new Set(
    states.flatMap(exitsOf).flatMap(({ step, pause }) => (pause?.kind === 'poll' ? step : [])),
  );

/** A misspelt name would otherwise show as a missing reply, or as an expectation that always holds. */
export function unknownNames(workflow: Workflow, { replies, expect }: Scenario): ScenarioError[] {
  const steps = stepNames(workflow);
  const errors: ScenarioError[] = [];
  const check = (name: string, known: ReadonlySet<string>, path: Path): void => {
    if (known.has(name)) return;
    const message = `${workflow.route} has no stage "${name}"${didYouMean(name, known)}`;
    errors.push(new ScenarioError('UNKNOWN_STAGE', message, path));
  };
  const checkCalls = (calls: object, ...path: string[]): void => {
    for (const key of Object.keys(calls)) {
      const [step = '', purpose = ''] = key.split(/\.(?=\w+$)/);
      check(PURPOSES.includes(purpose) ? step : key, steps, [...path, key]);
    }
  };

  checkCalls(replies, 'replies');
  checkCalls(expect.requests, 'expect', 'requests');
  for (const key of ['state', 'rejected_by'] as const) {
    if (expect[key] !== undefined) check(expect[key], steps, ['expect', key]);
  }
  const entries = new Set([...steps, ...BUILT_IN]);
  expect.path?.forEach((entry, index) =>
    check(entry.replace(/ \(.*\)$/, ''), entries, ['expect', 'path', index]),
  );
  return errors;
}
