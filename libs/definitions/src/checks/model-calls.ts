import {
  childWorkflow,
  exitsOf,
  type Plan,
  type State,
  stateOf,
  type Task,
  tasksOf,
  type Transition,
  type Workflow,
} from '@interlock/plan';
import { edgesOf, followsFailure } from '../flow/edges';
import { CALLS_WITH_REPAIR, rulesOf } from './executor-rules';

/** How often a model that decides may retry one step. */
const MODEL_RETRIES = 3;

/** Past this many steps the count is scaled up, which can only overstate it. */
const MAX_ROUNDS = 4000;

/** One counted step: where it leads, and the model calls made on the way. */
interface CountedStep {
  readonly to: number;
  readonly calls: number;
}

function maxRunsPerTask({ work }: Transition): number {
  switch (work?.kind) {
    case 'for_each':
      return work.maxItems;
    case 'single':
    case 'parallel':
      return 1;
    case 'prefetch':
    case undefined:
      return 0;
  }
}

class CallCounter {
  private readonly counted = new Map<string, number>();

  constructor(private readonly plan: Plan) {}

  ofWorkflow(workflow: Workflow): number {
    const { maxSteps, maxModelCalls = Number.MAX_SAFE_INTEGER } = workflow.limits;
    const count = this.counted.get(workflow.route) ?? this.longest(workflow, maxSteps);
    this.counted.set(workflow.route, count);
    return Math.min(count, maxModelCalls);
  }

  private ofTask({ executor }: Task): number {
    if (executor.kind === 'child') return this.ofWorkflow(childWorkflow(this.plan, executor.route));
    return rulesOf(executor).modelCalls;
  }

  private ofTransition(transition: Transition): number {
    return (
      maxRunsPerTask(transition) *
      tasksOf(transition).reduce((sum, task) => sum + this.ofTask(task), 0)
    );
  }

  /** Silent transitions count as no step, so each is joined to the step that follows it. */
  private stepsFrom(state: State, workflow: Workflow, indexes: Map<string, number>): CountedStep[] {
    const to = (id: string): number => indexes.get(id) ?? 0;
    const deciding = workflow.decider ? CALLS_WITH_REPAIR : 0;
    const work = (transition: Transition): number => this.ofTransition(transition);
    const failed = exitsOf(state).reduce((most, exit) => Math.max(most, work(exit)), 0);

    const moves = state.onFailure.kind === 'ask' ? state.onFailure.moves : undefined;
    const mayFail = state.transitions.some((exit) => exit.work ?? exit.guard);
    const retried = deciding && moves && mayFail ? MODEL_RETRIES * (deciding + failed) : 0;

    const steps = edgesOf(state).flatMap((edge): CountedStep[] => {
      const { kind, to: id, transition } = edge;
      const before = retried + (followsFailure(edge) ? failed : 0);
      if (!transition) return [{ to: to(id), calls: before }];
      // The initiator answers a question, even where the model makes the agent's moves.
      const isAnswer = state.question !== undefined && !followsFailure(edge);
      const calls =
        before +
        (kind === 'taken' ? work(transition) : 0) +
        (transition.actor === 'agent' && !isAnswer ? deciding : 0);
      const onward = transition.silent
        ? this.stepsFrom(stateOf(workflow, id), workflow, indexes)
        : [];
      if (onward.length === 0) return [{ to: to(id), calls }];
      return onward.map((step) => ({ to: step.to, calls: calls + step.calls }));
    });
    // A move after a failure can fail too, and a model can choose it again and again.
    if (deciding && moves?.some((move) => move.actor === 'agent' && move.work)) {
      steps.push({ to: to(state.id), calls: failed + deciding });
    }
    return steps;
  }

  /**
   * After each round, `most` holds the most calls that each state can lead to in that many steps. A
   * round looks only at the steps into states whose count has just risen.
   */
  private longest(workflow: Workflow, maxSteps: number): number {
    const { states } = workflow;
    const indexes = new Map(states.map(({ id }, index) => [id, index]));
    const into = states.map((): { from: number; calls: number }[] => []);
    states.forEach((state, from) => {
      for (const { to, calls } of this.stepsFrom(state, workflow, indexes)) {
        into[to]?.push({ from, calls });
      }
    });
    const rounds = Math.min(maxSteps, MAX_ROUNDS);
    const most = states.map(() => 0);
    let risen = new Map(most.entries());
    for (let round = 0; round < rounds && risen.size > 0; round += 1) {
      const before = risen;
      risen = new Map();
      before.forEach((onward, to) => {
        for (const { from, calls } of into[to] ?? []) {
          if (calls + onward > (most[from] ?? 0)) risen.set(from, (most[from] = calls + onward));
        }
      });
    }
    if (risen.size === 0 || rounds === maxSteps)
      return most[indexes.get(workflow.initial) ?? 0] ?? 0;
    return Math.ceil(maxSteps / rounds) * Math.max(...most);
  }
}

/**
 * The most model calls that a run and its children can make by themselves, repair calls included.
 * Resending a call that failed, and a person's or a caller's `retry`, are not counted.
 */
export const worstCaseModelCalls = (plan: Plan): number =>
  new CallCounter(plan).ofWorkflow(plan.workflow);
