import { readYaml, writeYaml } from '@interlock/definitions';
import { hasEnded, MASK, type AppliedEvent, type Run, type RunEvent } from '@interlock/interpreter';
import { RawJson, writeJson } from '@interlock/json';
import type { Plan } from '@interlock/plan';
import { factsOf } from './expectations';
import { decideAgain } from './history';
import { pathEntry } from './names';
import { ScenarioError } from './problem';
import { Recording } from './recording';
import { testScenarios } from './test-scenarios';

/** A redacted value need not fit the schema that the real one did. */
function withoutGoalSchema(plan: Plan): Plan {
  return { ...plan, workflow: { ...plan.workflow, goalSchema: undefined } };
}

interface Exported {
  readonly plan: Plan;
  readonly events: readonly RunEvent[];
}

/** A run refuses a mask that a child, a model or a person gives it, where the real run had a value. */
function appliedEventsOf({ plan, events }: Exported): AppliedEvent[] {
  try {
    return [...decideAgain(withoutGoalSchema(plan), events)];
  } catch {
    const unmasked = JSON.stringify(events).replaceAll(MASK, '(redacted)');
    return [...decideAgain(withoutGoalSchema(plan), JSON.parse(unmasked) as RunEvent[])];
  }
}

function record(history: Exported): { recording: Recording; run: Run } {
  const recording = new Recording();
  let run: Run | undefined;
  try {
    for (const applied of appliedEventsOf(history)) {
      recording.add(applied);
      run = applied.after;
    }
  } catch (error) {
    const message = `the run cannot be repeated without its redacted values, or under today's rules: ${(error as Error).message}`;
    throw new ScenarioError('NOT_REPEATABLE', message);
  }
  if (!run || run.status === 'running') {
    throw new ScenarioError('STILL_RUNNING', 'the run is still running; try again once it rests');
  }
  recording.finish();
  return { recording, run };
}

function suiteOf(route: string, { memory, replies, moves, requests }: Recording, run: Run): object {
  const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  const { state, ...facts } = factsOf(run);
  const scenario = {
    name: `as run ${run.id} went`,
    goal: new RawJson(run.goal.json),
    caller: run.initiator,
    now: run.startedAt > 0 ? new Date(run.startedAt).toISOString() : undefined,
    memory: unlessEmpty(memory),
    replies: replies.written(),
    moves: unlessEmpty(moves),
    expect: {
      ...facts,
      // A child's model calls count in a real run, and a canned child makes none.
      model_calls: run.children.size > 0 ? undefined : facts.model_calls,
      state: hasEnded(run) ? undefined : state,
      path: [...run.trail].map(pathEntry),
      result: run.result && new RawJson(run.result),
      requests: requests.written(({ url, body }) => Boolean(url ?? body)),
    },
  };
  return { route, scenarios: [scenario] };
}

/** A scenario that repeats a past run. It is run first, and gets a comment if it does not pass. */
export function writeScenario(history: Exported): string {
  const { plan } = history;
  const { route } = plan.workflow;
  const { recording, run } = record(history);

  const { documents, problems } = readYaml({
    path: '',
    text: writeJson(suiteOf(route, recording, run)),
  });
  const [unreadable] = problems;
  if (unreadable) throw new ScenarioError(unreadable.code, `as a scenario, ${unreadable.message}`);
  const text = writeYaml(documents[0]?.value);

  const report = testScenarios([{ path: '', text }], new Map([[route, plan]]));
  const faults = [...report.problems, ...report.results.flatMap((result) => result.problems)];
  if (faults.length === 0) return text;
  const lines = [
    'This does not repeat the run yet. It may need made-up values in place of redacted ones, or time to pass.',
    ...faults.map(({ code, message }) => `${code} ${message.replace(/\s+/g, ' ')}`),
  ];
  return `${lines.map((line) => `# ${line}\n`).join('')}${text}`;
}
