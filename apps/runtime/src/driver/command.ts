import type { PendingCommit } from '../runs/pending-commit';
import type { RunSnapshot } from '../runs/run-snapshot';
import type { NamespaceScope } from '../store/scope';

/** A change to a run that comes from outside it: a move, a cancel, a resume or a child's end. */
export interface RunCommand {
  /** Adds events to the commit, or throws a refusal. It is called again if another commit comes first. */
  apply(pending: PendingCommit): void | Promise<void>;
  /** A cancel skips the `rebuilt` event, which could open a new decision in a run that is to stop. */
  readonly isCancel?: boolean;
}

export interface CommandReceiver {
  /** Resolves to the run after the commit. Throws `NOT_FOUND` if the run is not in the scope, or was erased. */
  submit(scope: NamespaceScope, runId: string, command: RunCommand): Promise<RunSnapshot>;
}
