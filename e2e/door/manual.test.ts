import { PROBLEMS } from '@interlock/api';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { build } from 'esbuild';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { callerOf } from '../../apps/front-door/src/callers/identity';
import { OPERATIONS } from '../../apps/front-door/src/operations';
import { SECTIONS } from '../../libs/settings/src/schema';
import { blocksOf, CLI, readPage } from '../harness';
import { ROOT, serveExamples } from './serve-examples';

const stack = await serveExamples();

const fieldsInWords = (shape, leftOut = '') =>
  Object.entries<any>(shape)
    .filter(([name]) => !leftOut.includes(`{${name}}`))
    .map(([name, type]) => `\`${name}${type.isOptional() ? '?' : ''}\``)
    .sort();

/** The other cells of the table row that starts with `first`. */
function cellsOf(page: string, first: string) {
  const rows = readPage(page)
    .split('\n')
    .map((line) => line.split('|').map((cell) => cell.trim()));
  return rows.find((cells) => cells[1] === `\`${first}\``)?.slice(2) ?? [];
}

const listIn = (cell = 'no such row') => cell.split(', ').filter(Boolean).sort();

test('each request of api.md gets the reply that follows it', async () => {
  const api = stack.as({ sub: 'release-bot' });
  const replies = blocksOf('api.md', 'json');
  const ids = {};
  const filled = (text: string) => text.replace(/<(run|decision)>/g, (_, name) => ids[name]);

  for (const request of blocksOf('api.md', 'http')) {
    const [head, body] = filled(request).split('\n\n');
    const [line, ...headerLines] = head.split('\n');
    const headers = Object.fromEntries(headerLines.map((header) => header.split(': ')));
    const { json } = await api.post(line.replace('POST ', ''), body, { headers });
    ids['run'] ??= json.run_id;
    ids['decision'] ??= json.decision.id;
    expect(json).toMatchObject(JSON.parse(filled(replies.shift()!)));
  }
  expect(replies).toEqual([]);
});

test('api.md lists every call with its fields, and every error with its statuses', () => {
  for (const { method, path, rpc, request } of Object.values(OPERATIONS)) {
    if (rpc === 'RunService/WatchRun') continue;
    const [grpc, fields] = cellsOf('api.md', `${method} ${path}`);
    expect([path, grpc, listIn(fields)]).toEqual([
      path,
      rpc ? `\`${rpc}\`` : '',
      fieldsInWords(request.shape, path),
    ]);
  }
  for (const [code, { http, grpc }] of Object.entries(PROBLEMS)) {
    expect(cellsOf('api.md', code).slice(0, 2)).toEqual([String(http), `\`${grpc}\``]);
  }
});

test("access.md's settings read its token as it says", () => {
  const auth = SECTIONS.auth.parse(parse(blocksOf('access.md', 'yaml')[0]).auth)!;
  const [claims, caller] = blocksOf('access.md', 'json').map((text) => JSON.parse(text));
  expect(callerOf(claims, auth)).toEqual(caller);
});

test('both entries of mcp.md connect, and find the tools that it lists', async () => {
  const token = await stack.token({ sub: 'agent-1' });
  const [http, stdio] = blocksOf('mcp.md', 'json').map(
    (text) =>
      JSON.parse(text.replace('<token>', token).replace('http://127.0.0.1:7400', stack.url))
        .mcpServers.interlock,
  );
  for (const transport of [
    new StreamableHTTPClientTransport(new URL(http.url), {
      requestInit: { headers: http.headers },
    }),
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI, ...stdio.args],
      env: stdio.env,
    }),
  ]) {
    const client = new Client({ name: 'reader', version: '1' });
    await client.connect(transport);
    const { tools } = await client.listTools().finally(() => client.close());
    expect(tools).toHaveLength(4);
    for (const { name, inputSchema } of tools) {
      const marked = Object.keys(inputSchema.properties!).map(
        (field) => `\`${field}${inputSchema.required?.includes(field) ? '' : '?'}\``,
      );
      expect(listIn(cellsOf('mcp.md', name)[0])).toEqual(marked.sort());
    }
  }
});

test('each program of client.md prints what follows it', async () => {
  const claims = ['cards:freeze'];
  const env = {
    TELLER_TOKEN: await stack.token({ sub: 'teller-1', claims }),
    APPROVER_TOKEN: await stack.token({
      sub: 'approver-a',
      human: true,
      roles: ['approver'],
      claims,
    }),
  };
  const printed: string[] = [];
  for (const program of blocksOf('client.md', 'ts')) {
    const { outputFiles } = await build({
      stdin: {
        contents: program.replace('localhost:7401', stack.grpc),
        loader: 'ts',
        resolveDir: ROOT,
      },
      alias: { '@interlock/client': `${ROOT}libs/client/src/index.ts` },
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      write: false,
    });
    const { stdout } = await execa(process.execPath, ['--input-type=module'], {
      input: outputFiles[0].text,
      cwd: ROOT,
      env: { ...env, FORCE_COLOR: '0' },
    });
    printed.push(`${stdout}\n`);
  }
  expect(printed).toEqual(blocksOf('client.md', 'text'));
});
