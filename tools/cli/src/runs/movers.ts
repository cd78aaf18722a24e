import type { MoveView, RunView } from '@interlock/api';
import { approver, OPERATOR } from '@interlock/dev-identity';
import { type Api, path } from '../remote/api';
import type { RemoteServer } from '../remote/server';

export interface Mover {
  readonly name: string;
  readonly api: Api;
  readonly moves: readonly MoveView[];
}

function nextApprover({ initiator, decision }: RunView): string {
  const spent = [initiator, ...(decision?.approved_by ?? [])];
  for (let index = 0; ; index += 1) {
    const { sub } = approver(index, { claims: [], roles: [] });
    if (!spent.includes(sub)) return sub;
  }
}

/**
 * Which of a dev stack's people can move in this run. It asks the server as each of them, so the
 * rules of access stand in one place only.
 */
export async function findMovers(server: RemoteServer, run: RunView): Promise<Mover[]> {
  async function ask(name: string): Promise<Mover> {
    const api = await server.api(name);
    const seen = await api.find<RunView>(path`/v1/runs/${run.run_id}`);
    return { name, api, moves: seen?.decision?.moves ?? [] };
  }
  const names = new Set([run.initiator, nextApprover(run), OPERATOR.sub]);
  return (await Promise.all([...names].map(ask))).filter(({ moves }) => moves.length > 0);
}
