import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { completion, startStack, startStandIn, until } from '../harness';

let stack, bank, publisher, owner, caller;

beforeAll(async () => {
  bank = await startStandIn();
  bank.on('POST /chat/completions', completion('done'));
  bank.on('POST /:version/:tool', { json: { ok: true } });
  stack = await startStack({
    settings: {
      services: { bank: { url: bank.url } },
      models: { default: { url: bank.url, name: 'stand-in' } },
      limits: { states: 20 },
    },
  });
  publisher = stack.as({ sub: 'publisher-1', roles: ['publisher'] });
  owner = stack.as({ sub: 'owner-1', roles: ['publisher', 'control-owner'] });
  caller = stack.as({ sub: 'teller-1' });
});

afterAll(() => Promise.all([stack?.stop(), bank?.close()]));

const tool = (id, path = 'v1', more = '') =>
  `capability: ${id}\ninvoke: { service: bank, url: /${path}/${id} }\nsend: [amount]\n${more}`;

/** A route that calls the tool of the same id. */
const route = (id, stage = '', toolId = id) => `route: ${id}
workflow_id: ${id}
tool_manifest: ${id}
goal_schema: { properties: { amount: { maximum: 10.10 } } }
---
manifest: ${id}
tools: [${toolId}]
---
workflow: ${id}
stages:
  - { id: call, tool: ${toolId}, ${stage} }
`;

const filesOf = (texts) => texts.map((text, index) => ({ path: `my routes/${index}.yaml`, text }));
const apply = (texts, api = publisher, more = {}) =>
  api.post('/v1/apply', { files: filesOf(texts), ...more });
const activate = (id, version) => publisher.post(`/v1/routes/${id}/activate`, { version });
const detail = (id, query = '') => publisher.get(`/v1/routes/${id}${query}`);
const changed = ({ json }) =>
  json.changes
    .filter(({ change }) => change !== 'unchanged')
    .map(({ change, kind, version }) => `${change} ${kind} ${version}`);

/** Runs a route, and gives its version with the path that the bank saw. */
async function run(id) {
  const { json } = await caller.start(id);
  return `${json.route_version} ${bank.requests.findLast(({ path }) => path.startsWith('/v')).path}`;
}

describe('apply', () => {
  it('numbers what changed, and the next start gets it', async () => {
    expect(changed(await apply([tool('a'), route('a')]))).toEqual([
      'created capability 1',
      'created route 1',
      'created manifest 1',
      'created workflow 1',
    ]);
    expect(await run('a')).toBe('1 /v1/a');
    expect(
      changed(await apply([`\uFEFF# again\r\n${route('a').replaceAll('\n', '\r\n')}`, tool('a')])),
    ).toEqual([]);
    expect(changed(await apply([tool('a', 'v2'), route('a')]))).toEqual([
      'updated capability 2',
      'updated route 2',
    ]);
    expect(await run('a')).toBe('2 /v2/a');
  });

  it('leaves a route outside it on what it pinned, until that is applied too', async () => {
    await apply([tool('b'), route('b')]);
    expect((await apply([tool('b', 'v2')])).json.behind).toEqual(['b']);
    expect(await run('b')).toBe('1 /v1/b');
    expect(changed(await apply([route('b').split('---')[0]]))).toEqual(['updated route 2']);
    expect(await run('b')).toBe('2 /v2/b');
  });

  it("pins a child's version", async () => {
    const start = 'capability: start_kid\nkind: agent\ninvoke: { route_id: kid }';
    await apply([tool('kid'), route('kid'), start, route('parent', '', 'start_kid')]);
    expect((await apply([tool('kid', 'v2'), route('kid')])).json.behind).toEqual(['parent']);
    expect(await run('parent')).toBe('1 /v1/kid');
  });

  it('publishes nothing from a dry run, or when one file is broken', async () => {
    const before = await stack.query('SELECT * FROM catalogue.head');
    expect(
      changed(await apply([tool('c'), route('c')], publisher, { dry_run: true })),
    ).toHaveLength(4);
    const { status, json } = await apply([
      tool('c'),
      route('c'),
      route('d', 'requires_aproval: true', 'c'),
    ]);
    expect([status, json.code]).toEqual([422, 'INVALID_DEFINITION']);
    expect(json.problems).toMatchObject([
      { file: 'my routes/2.yaml', line: 11, code: 'UNKNOWN_KEY' },
    ]);
    expect((await detail('c')).status).toBe(404);
    expect(await stack.query('SELECT * FROM catalogue.head')).toEqual(before);
  });

  it('publishes nothing when the store fails half-way', async () => {
    await stack.query("ALTER TABLE catalogue.routes ADD CONSTRAINT not_e CHECK (route_id <> 'e')");
    expect((await apply([tool('e'), route('e')])).status).toBe(500);
    await stack.query('ALTER TABLE catalogue.routes DROP CONSTRAINT not_e');
    expect(changed(await apply([tool('e'), route('e')]))).toHaveLength(4);
  });

  it("holds files to the settings' names and limits", async () => {
    const stages = Array.from({ length: 21 }, (_, n) => `{ id: s${n}, llm_role: classify }`);
    const replies = await Promise.all(
      [tool('f').replace('bank', 'vault'), `workflow: f\nstages: [${stages}]`, '# nothing'].map(
        (text) => apply([text]),
      ),
    );
    expect(replies.map(({ json }) => [json.code, json.problems?.[0].code])).toEqual([
      ['INVALID_DEFINITION', 'UNKNOWN_SERVICE'],
      ['TOO_LARGE', 'TOO_LARGE'],
      ['INVALID_DEFINITION', undefined],
    ]);
  });

  it('keeps any text, and the digits of a number', async () => {
    const prompt = 'prompt: g\nhost: "A\\0B \\ud800 \\n"';
    await apply([tool('g'), `prompt_id: g\ndescription: "A\\0B \\ud800"\n${route('g')}`, prompt]);
    const { json, text } = await detail('g');
    expect(json.description).toBe('A\0B \ud800');
    expect(text).toContain('"goal_schema":{"properties":{"amount":{"maximum":10.10}}');
    expect(changed(await apply(json.documents.map((document) => document.text)))).toEqual([]);
    await run('g');
    expect(bank.requests.at(-1).json.messages[0].content).toBe('A\0B \ud800 \n');
  });
});

describe('applies that overlap', () => {
  it('each get a version of their own', async () => {
    const replies = await Promise.all(
      Array.from({ length: 8 }, (_, n) => apply([tool('h', `v${n}`), route('h')])),
    );
    for (const [n, { json }] of replies.entries()) {
      const { version } = json.changes.find(({ kind }) => kind === 'route');
      const { documents } = (await detail('h', `?version=${version}`)).json;
      expect(documents.find(({ kind }) => kind === 'capability').text).toContain(`/v${n}/h`);
    }
    expect((await detail('h')).json).toMatchObject({ active_version: 8, latest_version: 8 });
  });

  it("are checked again when another replica's change gets in first", async () => {
    await apply([tool('i')]);
    const other = new pg.Client(stack.databaseUrl);
    await other.connect();
    await other.query('BEGIN; UPDATE catalogue.head SET revision = revision + 1');
    await other.query("INSERT INTO catalogue.documents VALUES ('capability', 'i', 2, 'new', $1)", [
      tool('i', 'v1', 'controls: { approval: true }'),
    ]);
    const reply = apply([route('i')]);
    await until(
      async () => (await stack.query('SELECT 1 FROM pg_locks WHERE NOT granted')).length,
      () => 'the apply to reach its commit',
    );
    await other.query('COMMIT');
    await other.end();
    expect((await reply).json.problems).toMatchObject([{ code: 'CONTROL_VIOLATED' }]);
  });
});

describe('activate', () => {
  it('rolls back to the very plan that was published, even after a restart', async () => {
    await apply([tool('j'), route('j')]);
    const first = (await detail('j')).json;
    await apply([tool('j', 'v2'), route('j')]);
    await Promise.all([stack.hydrator.restart(), stack.catalogue.restart()]);

    expect((await activate('j', 1)).json).toMatchObject({
      active_version: 1,
      latest_version: 2,
      plan_digest: first.plan_digest,
    });
    expect(await run('j')).toBe('1 /v1/j');
    expect((await apply([tool('j', 'v2'), route('j')])).json.warnings).toMatchObject([
      { code: 'NOT_ACTIVE' },
    ]);
    expect(await run('j')).toBe('1 /v1/j');
    expect(changed(await apply([tool('j', 'v3'), route('j')]))).toContain('updated route 3');
    expect(
      (await detail('j')).json.versions.map(
        ({ version, published_by }) => `${version} ${published_by}`,
      ),
    ).toEqual(['1 publisher-1', '2 publisher-1', '3 publisher-1']);
  });

  it("refuses a version that breaks today's controls, or does not exist", async () => {
    await apply([tool('k'), route('k')]);
    await apply([tool('k', 'v1', 'controls: { approval: true }'), route('k', 'side_effect: true')]);
    expect((await activate('k', 1)).json.problems).toMatchObject([
      { code: 'CONTROL_VIOLATED', file: 'my routes/1.yaml', line: 11 },
    ]);
    expect([(await activate('k', 3)).status, (await activate('nothing', 1)).status]).toEqual([
      404, 404,
    ]);
    expect((await detail('k')).json).toMatchObject({
      active_version: 2,
      controls: [{ tool: 'k', approval: true }],
    });
  });
});

describe('a control', () => {
  it('binds a second capability, and only its owner can lift it', async () => {
    await apply([tool('l', 'v1', 'controls: { approval: true }')]);
    const alias = [tool('l').replace('capability: l', 'capability: alias'), route('alias')];
    expect((await apply(alias)).json.problems).toMatchObject([{ code: 'CONTROL_VIOLATED' }]);
    const { status, json } = await apply([tool('l'), ...alias]);
    expect([status, json.detail]).toEqual([403, expect.stringContaining('control-owner')]);
    expect((await apply([tool('l'), ...alias], owner)).status).toBe(200);
  });
});
