export type { Coverage } from './coverage';
export type { History } from './history';
export { ScenarioError, type ScenarioProblem } from './problem';
export type { ReplayVerdict } from './replay/divergence';
export { replayRun } from './replay/replay-run';
export type { TestedSchedule } from './start-of-scenario';
export { type ScenarioResult, type TestReport, testScenarios } from './test-scenarios';
export { writeScenario } from './write-scenario';
