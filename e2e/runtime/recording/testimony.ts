import type { Stack } from '../../harness';
import { AUDITOR } from '../cast';

/** What the API says of one run, each as the text of its reply. */
export interface Account {
  id: string;
  view: string;
  timeline: string;
  export: string;
}

/** What a release said of its runs, by their names. A child is `<its parent's name>/<index>`. */
export interface Testimony {
  publicKey: string;
  runs: Record<string, Account>;
}

export async function accountOf(stack: Stack, id: string): Promise<Account> {
  const read = async (path: string) => {
    const { status, text } = await stack.as(AUDITOR).get(`/v1/runs/${id}${path}`);
    if (status >= 300) throw new Error(`GET /v1/runs/${id}${path}: ${text}`);
    return text;
  };
  return {
    id,
    view: await read(''),
    timeline: await read('/timeline?page_size=1000'),
    export: await read('/export'),
  };
}

export async function testimonyOf(stack: Stack, named: Map<string, string>): Promise<Testimony> {
  const ids = new Map(named);
  const runs: Testimony['runs'] = {};
  for (const [name, id] of ids) {
    runs[name] = await accountOf(stack, id);
    const { children = [] } = JSON.parse(runs[name].view);
    children.forEach(({ run_id }, index) => ids.set(`${name}/${index}`, run_id));
  }
  const { json } = await stack.as(AUDITOR).get('/v1/audit/key');
  return { publicKey: json.public_key, runs };
}
