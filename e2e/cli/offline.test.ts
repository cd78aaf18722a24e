import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { type Files, runCli, writeFiles } from '../harness';
import { payout, settingsFor, TOOLS } from './payout-project';

const PROJECT = {
  'interlock.yaml': settingsFor('${BANK_URL}'),
  'my routes/payout.yaml': payout(),
  'tools.yml': TOOLS,
};

const SCENARIO = `route: payout
scenarios:
  - name: small <& quick>
    goal: { amount: 5 }
    replies: { screen: { body: { clear: true } }, note: { answer: Paid. } }
    expect: { status: completed, path: [screen, note] }
`;

/** Runs `use` with a command line in a new folder that holds `files`. */
async function inFolder(
  files: Files,
  use: (cli: (...args: string[]) => ReturnType<typeof runCli>, cwd: string) => Promise<void>,
) {
  const cwd = writeFiles(files);
  await use((...args) => runCli(args, { cwd }), cwd).finally(() =>
    rmSync(cwd, { recursive: true }),
  );
}

describe('check', () => {
  test('holds a second name for a service to its controls', () =>
    inFolder(
      {
        ...PROJECT,
        'interlock.yaml': settingsFor('${BANK_URL}').replace(
          'models:',
          "  treasury: { url: '${BANK_URL}/' }\nmodels:",
        ),
        'owner.yaml': `capability: guarded
invoke: { service: treasury, url: /screen }
send: all
controls: { approval: true }`,
      },
      async (cli) =>
        expect((await cli('check', '.')).stdout).toMatch(/CONTROL_VIOLATED.*"guarded"/),
    ));

  test('needs no secret, skips files that are no definitions and finds shared tools', () =>
    inFolder(
      {
        ...PROJECT,
        'my routes/goal.json': '{}',
        'package.json': '{"name":"x"}',
        'node_modules/x/a.yaml': '[',
        '.git/a.yaml': '[',
      },
      async (cli) => {
        for (const paths of [['.'], ['my routes/'], ['.', 'tools.yml', 'interlock.yaml']]) {
          expect(await cli('check', ...paths)).toMatchObject({
            exitCode: 0,
            stdout: '✓ payout at most 1 model call\n1 valid route, 0 errors, 0 warnings',
          });
        }
      },
    ));

  test('prints every problem with its place, and exits 1', () =>
    inFolder(
      {
        ...PROJECT,
        'tools.yml': TOOLS.replace('bank', 'bnak'),
        'b.yaml': 'prompt: p\r\nhots: x\r\n',
      },
      async (cli) => {
        const { exitCode, stdout } = await cli('check', '.');
        expect(stdout).toMatch(/^b\.yaml:2:1: UNKNOWN_KEY .*"host"/m);
        expect(stdout).toMatch(/^tools\.yml:2:\d+: UNKNOWN_SERVICE .*"bank"/m);
        expect(exitCode).toBe(1);
        expect(JSON.parse((await cli('check', 'b.yaml', '--json')).stdout)).toMatchObject({
          ok: false,
          problems: [{ line: 2 }],
        });
      },
    ));

  test.each([
    ['a missing path', {}, /UNREADABLE_FILE cannot read a: no such file/],
    ['an empty folder', { 'a/notes.txt': '' }, /NO_DEFINITIONS/],
    ['UTF-16', { 'a/x.yaml': Buffer.from(`\uFEFF${TOOLS}`, 'utf16le') }, /x\.yaml:1:1: .*UTF-8/],
    [
      'Windows-1252',
      { 'a/x.yaml': Buffer.from('prompt: p\nhost: café\n', 'latin1') },
      /x\.yaml:2:\d+: .*UTF-8/,
    ],
    [
      'a file past the limit',
      { 'interlock.yaml': 'limits: { definition_size: 1KiB }', 'a/x.yaml': `#${'é'.repeat(9000)}` },
      /x\.yaml:1:1: TOO_LARGE/,
    ],
    [
      'broken settings',
      { 'interlock.yaml': 'servces: {}', 'a/x.yaml': TOOLS },
      /interlock\.yaml:1:1: INVALID_SETTING/,
    ],
  ])('names the cause for %s', (_, files, message) =>
    inFolder(files, async (cli) => {
      const { exitCode, stdout, stderr } = await cli('check', 'a');
      expect([exitCode, stdout + stderr]).toEqual([1, expect.stringMatching(message)]);
    }),
  );
});

describe('test', () => {
  test('reports transitions not covered, which fail only when asked to', () =>
    inFolder(
      { ...PROJECT, 'tests/a.test.yaml': `\uFEFF${SCENARIO.replaceAll('\n', '\r\n')}` },
      async (cli) => {
        for (const paths of [[], ['tests'], ['tests/a.test.yaml']]) {
          expect(await cli('test', ...paths)).toMatchObject({
            exitCode: 0,
            stdout: expect.stringMatching(/not covered payout: .*pay[^]*1 passed, 0 failed/),
          });
        }
        expect((await cli('test', '--require-coverage')).exitCode).toBe(1);
      },
    ));

  test('a scenario that fails gives a diff, exit code 1 and a JUnit failure', () =>
    inFolder(
      { ...PROJECT, 'a.test.yaml': SCENARIO.replace('[screen, note]', '[screen, pay, note]') },
      async (cli, cwd) => {
        const { exitCode, stdout } = await cli('test', '--junit', 'reports/junit.xml');
        expect([exitCode, stdout]).toEqual([
          1,
          expect.stringMatching(/a\.test\.yaml:6:\d+: [^]*- .*pay/),
        ]);
        expect(readFileSync(join(cwd, 'reports/junit.xml'), 'utf8')).toMatch(
          /failures="1"[^]*name="small &lt;&amp; quick(>|&gt;)"/,
        );
      },
    ));

  test.each([{}, { 'a.test.yaml': '' }])('finding no scenario in %j is a failure', (files) =>
    inFolder({ ...PROJECT, ...files }, async (cli) => {
      expect(await cli('test')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(/^NO_SCENARIOS/),
      });
    }),
  );
});

describe('init', () => {
  test("writes a project whose scenarios cover it, and which the editor's schema accepts", () =>
    inFolder({}, async (cli, cwd) => {
      await cli('init', 'new project');
      expect((await cli('test', 'new project', '--require-coverage')).exitCode).toBe(0);

      const schema = JSON.parse((await cli('schema')).stdout);
      expect(
        JSON.parse(readFileSync(join(cwd, 'new project/interlock.schema.json'), 'utf8')),
      ).toEqual(schema);
      const accepts = new Ajv({ strict: false }).compile({ ...schema, $schema: undefined });
      const documents = parseAllDocuments(
        readFileSync(join(cwd, 'new project/refund/route.yaml'), 'utf8'),
      ).map((each) => each.toJS());
      expect(
        [...documents, { ...documents[0], descripton: '' }].map((each) => accepts(each)),
      ).toEqual([true, false]);
    }));

  test('writes nothing if it would replace a file', () =>
    inFolder({ 'scripts/pay.mjs': 'mine' }, async (cli, cwd) => {
      expect((await cli('init')).stderr).toMatch(/^ALREADY_EXISTS .*pay\.mjs/);
      expect(readdirSync(cwd)).toEqual(['scripts']);
    }));
});

test.each([
  ['@none.json', /^UNREADABLE_FILE cannot read none\.json: no such file/],
  ['@.', /^UNREADABLE_FILE .*it is a folder/],
  ['@utf16.json', /^NOT_UTF8 utf16\.json/],
  ['@latin1.json', /^NOT_UTF8 latin1\.json/],
  ['@empty.json', /^INVALID_GOAL empty\.json is empty/],
  ['@comma.json', /^INVALID_GOAL comma\.json:3:1: it is not JSON/],
  ['goal.json', /^INVALID_GOAL .*write @goal\.json/],
  ['[1]', /^INVALID_GOAL .*array, not an object/],
  ['{"a":1,"a":2}', /^INVALID_GOAL .*repeats the key "a"/],
])('the goal %s is refused with its cause', (goal, message) =>
  inFolder(
    {
      'utf16.json': Buffer.from('\uFEFF{}', 'utf16le'),
      'latin1.json': Buffer.from('{"a":"é"}', 'latin1'),
      'empty.json': '\r\n',
      'comma.json': '{\r\n  "a": 1,\r\n}',
    },
    async (cli) => {
      expect(await cli('run', 'payout', '--goal', goal)).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(message),
      });
    },
  ),
);

test.each([
  [['chek'], 2, /Did you mean check/],
  [['dev', '--port', '70000'], 2, /from 0 to 65535/],
  [['serve', 'runtimes'], 2, /Allowed choices/],
  [['token'], 2, /--sub/],
  [['token', '--sub', 'a', '--data', 'none'], 1, /^NO_DEV_STACK/],
  [['dev', 'none'], 1, /^NOT_FOUND none is not a folder/],
  [['serve', 'catalogue'], 78, /DATABASE_URL/],
])('%j exits %i and says why', (args, exitCode, message) =>
  inFolder({}, async (cli) => {
    expect(await cli(...args)).toMatchObject({ exitCode, stderr: expect.stringMatching(message) });
  }),
);
