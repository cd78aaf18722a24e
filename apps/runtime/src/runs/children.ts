import {
  type Caller,
  type ChildCall,
  childEnded,
  effectsOf,
  hasEnded,
  inheritance,
  mayCancel,
  type Run,
} from '@interlock/interpreter';
import { log, ServiceError } from '@interlock/service';
import { v7 as uuid } from 'uuid';
import { NotUnderstood } from '../store/not-understood';
import { Draft } from './draft';
import type { Engine } from './engine';
import { recall } from './memory';
import type { RunReader } from './run-reader';

const CHILDREN_IN_A_COMMIT = 64;

/** A child is stored in the commit that records its start, so it starts exactly once. */
export async function startChildren(draft: Draft, engine: Engine): Promise<void> {
  for (let started = 0; started < CHILDREN_IN_A_COMMIT && !draft.isFull; started++) {
    const call = draft.run.calls.find(
      (open): open is ChildCall =>
        open.request.kind === 'child' &&
        open.status === 'ready' &&
        (open.notBefore ?? 0) <= draft.at,
    );
    if (!call || draft.run.parked) return;
    const child = call.child ?? uuid();
    if (call.child) await resumeChild(draft, child, engine);
    else draft.children.push(await draftChild(draft, call, child, engine));
    draft.apply({ type: 'child_started', at: draft.at, call: call.id, child });
  }
}

async function draftChild(
  { base, run, at }: Draft,
  call: ChildCall,
  id: string,
  { plans, db }: Engine,
): Promise<Draft> {
  const { route, body: goal } = call.request;
  const { initiator } = run;
  const plan = await plans.childOf(base.plan, route);
  const memories = await recall(db, plan.plan.workflow, initiator, goal);
  const inherited = {
    parent: run.id,
    budget: call.budget,
    ...inheritance(base.plan.plan, run, call),
  };
  return Draft.begin(
    plan,
    { type: 'started', at, run: id, initiator, goal, ...inherited },
    { trace: base.row.trace, memories },
  );
}

async function resumeChild(parent: Draft, child: string, engine: Engine): Promise<void> {
  try {
    await engine.driverOf(child).submit(async (draft) => {
      // A model's `retry` comes here without passing the API, which refuses a caller's.
      const problem = await engine.standings.resumeProblem(draft.base.plan.plan.workflow);
      if (problem) log.warn({ run_id: child, problem }, 'a child run was not resumed');
      else draft.apply({ type: 'resumed', at: draft.at });
    });
  } catch (error) {
    if (!(error instanceof ServiceError) || error instanceof NotUnderstood) throw error;
    log.warn({ run_id: child, problem: error.message }, 'a child run was not resumed');
  }
  // The child may stay ended, or end again before its parent is waiting for it.
  parent.messages.push({ kind: 'child_ended', run: parent.run.id, child });
}

/** Records the child's end in its parent, if the parent waits for it and it has ended. */
export async function collectChild(draft: Draft, id: string, reader: RunReader): Promise<void> {
  const call = draft.run.calls.find(({ child, status }) => child === id && status === 'sent');
  const child = call && (await reader.read(id));
  if (!child || !hasEnded(child.run)) return;
  reader.forget(id);
  draft.apply(childEnded(child.run, call.id, draft.at));
}

/** The children that a run waits for, and theirs. */
async function* awaitedDescendants(run: Run, reader: RunReader): AsyncGenerator<Run> {
  for (const effect of effectsOf(run)) {
    if (effect.kind !== 'await_child' || !effect.call.child) continue;
    const child = await reader.read(effect.call.child);
    if (!child) continue;
    yield child.run;
    yield* awaitedDescendants(child.run, reader);
  }
}

/** Whether a run that waits for children is about to go on, or has been told to, with no one's move. */
export async function hasBusyChildren(run: Run, reader: RunReader): Promise<boolean> {
  for await (const child of awaitedDescendants(run, reader)) {
    if (child.status !== 'waiting' || (run.stop && !child.stop)) return true;
  }
  return false;
}

/** A cancel reaches joined children, so it takes the right to cancel each of them. */
export async function checkMayCancelChildren(
  run: Run,
  caller: Caller,
  reader: RunReader,
): Promise<void> {
  if (caller.roles.includes('operator')) return;
  for await (const child of awaitedDescendants(run, reader)) {
    if (mayCancel(child, caller)) continue;
    const why = `after the approved write of its child ${child.id}`;
    throw new ServiceError('FORBIDDEN', `${why}, only an operator may cancel this run`);
  }
}
