import { parseShape, readYaml, type SourceFile } from '@interlock/definitions';
import type { TakenExit } from '@interlock/interpreter';
import type { JsonText } from '@interlock/json';
import type { Plan } from '@interlock/plan';
import { didYouMean } from '@interlock/text';
import { type Coverage, coverageOf } from './coverage';
import { unmetExpectations } from './expectations';
import { pollNames, unknownNames } from './names';
import { Playback } from './playback';
import { ScenarioError, type ScenarioProblem } from './problem';
import { type Scenario, Suite } from './scenario';
import { goalOf, type TestedSchedule } from './start-of-scenario';

export interface ScenarioResult {
  readonly name: string;
  readonly route: string;
  readonly file: string;
  readonly line: number;
  /** Empty if it passed. */
  readonly problems: ScenarioProblem[];
}

export interface TestReport {
  /** Faults that kept scenarios from running at all. */
  readonly problems: ScenarioProblem[];
  readonly results: ScenarioResult[];
  /** For each plan, from the scenarios that passed. */
  readonly coverage: Coverage[];
}

/** What went wrong. If nothing did, the edges that the run took are added to `taken`. */
function errorsOf(
  plan: Plan,
  scenario: Scenario,
  goal: () => JsonText,
  taken: TakenExit[],
): ScenarioError[] {
  const unknown = unknownNames(plan.workflow, scenario);
  if (unknown.length > 0) return unknown;
  try {
    const playback = new Playback(plan, scenario, goal());
    playback.play();
    const { run, replies, signals, edges } = playback;
    const errors = [
      ...unmetExpectations(scenario.expect, playback, pollNames(plan.workflow)),
      ...signals.unexpected(run),
      ...replies.unused(),
    ];
    if (errors.length === 0) taken.push(...edges);
    return errors;
  } catch (error) {
    if (error instanceof ScenarioError) return [error];
    throw error;
  }
}

/** Runs every scenario in the files through the interpreter. `plans` is keyed by route. */
export function testScenarios(
  files: readonly SourceFile[],
  plans: ReadonlyMap<string, Plan>,
  schedules: ReadonlyMap<string, TestedSchedule> = new Map(),
): TestReport {
  const read = files.map((file) => readYaml(file));
  const problems: ScenarioProblem[] = read.flatMap((file) => file.problems);
  const results: ScenarioResult[] = [];
  const routes = new Map([...plans].map(([id, plan]) => [id, { plan, taken: [] as TakenExit[] }]));

  for (const document of read.flatMap((file) => file.documents)) {
    const { value: suite, problems: faults } = parseShape(Suite, document);
    problems.push(...faults);
    if (!suite) continue;
    const { route } = suite;
    const tested = routes.get(route);
    if (!tested) {
      const message = `no route "${route}" is defined in these files${didYouMean(route, plans.keys())}`;
      problems.push({ ...document.locate(['route']), code: 'UNKNOWN_ROUTE', message });
      continue;
    }

    suite.scenarios.forEach((written, index) => {
      const scenario = { ...written, now: written.now ?? suite.now };
      const goal = (): JsonText => goalOf(scenario, suite, schedules);
      const errors = errorsOf(tested.plan, scenario, goal, tested.taken);
      const { file, line } = document.locate(['scenarios', index]);
      const located = errors.map(({ code, message, diff, path }) => ({
        ...document.locate(['scenarios', index, ...path], 'key'),
        code,
        message,
        diff,
      }));
      results.push({ name: scenario.name, route, file, line, problems: located });
    });
  }

  const coverage = [...routes.values()].map(({ plan, taken }) => coverageOf(plan.workflow, taken));
  return { problems, results, coverage };
}
