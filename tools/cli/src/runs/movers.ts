import type { MoveView, RunView } from '@interlock/api';
import { approver, OPERATOR } from '@interlock/dev-identity';
import { type Api, path } from '../remote/api';
import type { RemoteServer } from '../remote/server';

export interface Mover {
  readonly name: string;
  readonly api: Api;
  readonly moves: readonly MoveView[];
}

/** A gate may exclude those who passed earlier gates, so this many approvers are tried at most. */
const APPROVERS_TO_TRY = 6;

function* unspentApprovers({ initiator, decision }: RunView): Generator<string> {
  const spent = [initiator, ...(decision?.approved_by ?? [])];
  for (let index = 0; index < spent.length + APPROVERS_TO_TRY - 1; index += 1) {
    const { sub } = approver(index, { claims: [], roles: [] });
    if (!spent.includes(sub)) yield sub;
  }
}

/**
 * Which of a dev stack's people can move in this run. It asks the server as each of them, so the
 * rules of access stand in one place only.
 */
export async function findMovers(server: RemoteServer, run: RunView): Promise<Mover[]> {
  const { initiator, decision } = run;
  if (decision?.actor === 'deterministic') return [];
  async function firstMover(names: Iterable<string>): Promise<Mover[]> {
    for (const name of names) {
      const api = await server.api(name);
      const seen = await api.find<RunView>(path`/v1/runs/${run.run_id}`);
      // If one approver cannot see the run, neither can the next.
      if (!seen?.decision) break;
      if (seen.decision.moves.length > 0) return [{ name, api, moves: seen.decision.moves }];
    }
    return [];
  }
  if (decision?.claim) return firstMover([decision.claim.by]);
  // No token can have a schedule's subject.
  const isOther = initiator !== OPERATOR.sub && !initiator.startsWith('schedule:');
  const groups = [isOther ? [initiator] : [], unspentApprovers(run), [OPERATOR.sub]];
  return (await Promise.all(groups.map(firstMover))).flat();
}
