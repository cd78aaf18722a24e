import type { ChainEntry, MoveView, RunView } from '@interlock/api';
import { type Api, path, type ApiReply } from '../remote/api';
import type { RemoteOptions, RemoteServer } from '../remote/server';
import { cyan, dim, out } from '../terminal/print';
import { isPaused, mayMoveByItself, untilWaitOrEnd } from './follow';
import { findMovers } from './movers';
import { hasValues, printHeading, printStatus, printStep } from './print-run';

export interface DriveOptions extends RemoteOptions {
  /** In seconds. Without it, the command follows the run until it waits or ends. */
  readonly wait?: number;
  /** Also follow it while it waits for a time, a signal or a poll. */
  readonly pastPauses?: boolean;
}

/** Prints each step once, although every view repeats the chain from its latest move. */
class ChainPrinter {
  #printed: readonly ChainEntry[] = [];

  update({ chain }: RunView): void {
    const continues = this.#printed.every(
      (entry, at) => entry.transition === chain[at]?.transition,
    );
    chain.slice(continues ? this.#printed.length : 0).forEach(printStep);
    this.#printed = chain;
  }
}

/** Lists the moves as commands that can be pasted. */
async function printNextMoves(server: RemoteServer, run: RunView): Promise<void> {
  const { run_id, decision } = run;
  if (!decision) return;
  const print = ({ move, title, input_schema }: MoveView, name?: string): void => {
    const notes = [title, name && `as ${name}`].filter(Boolean).join(', ');
    const proposed = decision.proposal?.move === move;
    out.line(
      ' ',
      cyan(`interlock move ${run_id} ${move}`),
      // The id ties a pasted vote to the values that were printed.
      (!name || (proposed && hasValues(decision.proposal))) && cyan(`--decision ${decision.id}`),
      input_schema !== undefined && !proposed && cyan("--args '{…}'"),
      notes !== '' && dim(` # ${notes}`),
    );
  };
  if (!server.choosesCaller) {
    if (decision.no_move_reason) out.line(dim('you have no move:'), decision.no_move_reason);
    return decision.moves.forEach((move) => print(move));
  }
  for (const { name, moves } of await findMovers(server, run)) {
    for (const move of moves) print(move, name);
  }
}

/** Prints the run's status and possible moves, then those of the children that it waits for. */
export async function printStatusAndMoves(
  server: RemoteServer,
  api: Api,
  run: RunView,
): Promise<void> {
  printStatus(run);
  await printNextMoves(server, run);
  for (const id of run.decision?.children ?? []) {
    const child = await api.find<RunView>(path`/v1/runs/${id}`);
    out.line(dim('child'), id, child && dim(`${child.route_id} v${child.route_version}`));
    if (child) await printStatusAndMoves(server, api, child);
  }
}

/**
 * Follows a run until it waits or ends, and prints its steps as they finish. Returns its last view.
 */
export async function followRun(
  server: RemoteServer,
  api: Api,
  first: ApiReply<RunView>,
  { json, wait, pastPauses }: DriveOptions,
): Promise<RunView> {
  const chain = new ChainPrinter();
  let latest = first;
  if (!json) {
    printHeading(first.value);
    chain.update(first.value);
  }
  const follows = mayMoveByItself(first.value) || (pastPauses && isPaused(first.value));
  if (follows && wait !== 0) {
    const timeout = wait === undefined ? undefined : AbortSignal.timeout(Math.ceil(wait * 1000));
    for await (latest of untilWaitOrEnd(api, first.value.run_id, timeout, pastPauses)) {
      if (!json) chain.update(latest.value);
    }
  }
  if (json) out.json(latest.text);
  else await printStatusAndMoves(server, api, latest.value);
  return latest.value;
}
