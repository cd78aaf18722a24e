import { cp, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { packageRoot } from '@interlock/dev-stack';
import { parse } from 'yaml';
import { atMost, type Row, type BenchScenario } from '../finding';
import { BENCH_FOLDER, installPeers, Lab } from '../lab';

interface Tokenizer {
  getEncoding: (name: string) => { encode: (text: string) => number[] };
}

interface SentChatRequest {
  readonly messages: { content: string }[];
  readonly tools: object[];
}

const EXAMPLES = join(packageRoot(), 'examples');

export const modelCalls: BenchScenario = {
  about: "deploy_pipeline's model calls, beside the same machine with every transition the agent's",
  measure: () =>
    Lab.use(async (lab) => {
      installPeers();
      const tokenizer = createRequire(join(BENCH_FOLDER, 'package.json'))(
        'js-tiktoken',
      ) as Tokenizer;
      const encoding = tokenizer.getEncoding('o200k_base');
      const tokensOf = (body: string): number => {
        const { messages, tools } = JSON.parse(body) as SentChatRequest;
        const parts = [...messages.map(({ content }) => content), JSON.stringify(tools)];
        return encoding.encode(parts.join('\n')).length;
      };

      const read = (path: string): Promise<string> => readFile(join(EXAMPLES, path), 'utf8');
      const app = await lab.folder();
      await cp(join(EXAMPLES, 'deploy_pipeline', 'app'), app, { recursive: true });
      const { scripts } = parse(await read('interlock.yaml')) as { scripts: object };
      const models = { default: { url: `${lab.stubs.url}/decide`, name: 'stand-in' } };
      const stack = await lab.stack({
        settings: { scripts, models },
        env: { DEPLOY_APP_DIR: app },
      });
      const teller = await lab.as(stack);
      const goal = JSON.parse(await read('deploy_pipeline/goal.json')) as object;

      const chained = await read('deploy_pipeline/route.yaml');
      const machines = {
        'as shipped': chained,
        "every transition the agent's": chained.replaceAll('actor: deterministic', 'actor: agent'),
      };
      const rows: Row[] = [];
      for (const [machine, text] of Object.entries(machines)) {
        await stack.apply([{ path: 'route.yaml', text }]);
        await teller.start('deploy_pipeline_auto', goal);
        const { decisions } = await lab.seen();
        const tokens = decisions.reduce((sum, body) => sum + tokensOf(body), 0);
        rows.push({ machine, 'model calls': decisions.length, 'prompt tokens': tokens });
      }
      return {
        rows,
        targets: [atMost('model calls as shipped', Number(rows[0]?.['model calls']), 1)],
      };
    }),
};
