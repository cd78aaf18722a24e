import { text } from 'node:stream/consumers';
import { afterEach, expect, test, vi } from 'vitest';
import { executorsFor, serve } from '../testing/attempts';
import { readCompletion } from './read-completion';
import { schemaFit } from './schema-fit';

const REQUEST = {
  kind: 'model',
  provider: 'default',
  messages: [
    { role: 'system', content: 'Decide.' },
    { role: 'user', content: 'goal: {}' },
  ],
};
const SCHEMA = '{"type":"object","properties":{"id":{"enum":[7615917337495251231]}}}';
const ANSWER = { choices: [{ finish_reason: 'stop', message: { content: 'yes' } }] };

async function modelWith(settings = {}) {
  const seen: { url?: string; headers: any; body: string }[] = [];
  const url = await serve(async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await text(request) });
    response.end(JSON.stringify(ANSWER));
  });
  const models = { default: { url: `${url}/v1`, name: 'small', ...settings } };
  return { seen, ...executorsFor({ models }) };
}

afterEach(() => void vi.unstubAllEnvs());

test('a request holds only what is set, and nothing from OPENAI_* variables', async () => {
  for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID']) {
    vi.stubEnv(`OPENAI_${name}`, 'leaked');
  }
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-extra: leaked\nAccept: leaked');
  const { attempt, seen } = await modelWith();

  expect(await attempt(REQUEST)).toEqual({ kind: 'completed', text: 'yes', finish: 'stop' });
  expect(seen[0].url).toBe('/v1/chat/completions');
  expect(JSON.parse(seen[0].body)).toEqual({ model: 'small', messages: REQUEST.messages });
  expect(seen[0].headers).not.toHaveProperty('authorization');
  expect(seen[0].headers.accept).toBe('application/json');
  expect(JSON.stringify(seen)).not.toContain('leaked');
});

test('the key and headers of the settings are sent', async () => {
  const { attempt, seen } = await modelWith({ api_key: 'sk-1', headers: { 'X-Team': 'risk' } });
  await attempt(REQUEST);
  expect(seen[0].headers).toMatchObject({ authorization: 'Bearer sk-1', 'x-team': 'risk' });
});

test.each([
  ['json_schema', 'json_schema', false],
  ['json_object', 'json_object', true],
  ['prompt', undefined, true],
])('with structured_output: %s a schema keeps its digits', async (setting, type, inWords) => {
  const { attempt, seen } = await modelWith({ structured_output: setting });
  await attempt({ ...REQUEST, answerSchema: SCHEMA });
  const { response_format, messages } = JSON.parse(seen[0].body);

  expect(seen[0].body).toContain('7615917337495251231');
  expect(response_format?.type).toBe(type);
  expect(messages[0].content.endsWith(SCHEMA)).toBe(inWords);
});

const closed = (properties: object) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

test.each([
  ['strict', closed({ label: { type: 'string', enum: ['a'] } })],
  ['strict', closed({ list: { type: 'array', items: closed({}) } })],
  ['loose', { ...closed({ a: { type: 'string' } }), required: [] }],
  ['loose', closed({ inner: { type: 'object' } })],
  ['loose', closed({ a: { type: 'string', not: { const: '' } } })],
  ['none', { type: 'array' }],
])('response_format is %s for %j', (fit, schema) => {
  expect(schemaFit(JSON.stringify(schema) as any)).toBe(fit);
});

const read = (reply: object) =>
  readCompletion('model', { status: 200, body: Buffer.from(JSON.stringify(reply)) });

test.each([
  [{ finish_reason: 'length', message: { content: '{}' } }, 'length', '{}'],
  [{ finish_reason: 'abort', message: { content: 'ha' } }, 'length', 'ha'],
  [{ finish_reason: 'content_filter' }, 'content_filter', ''],
  [{ finish_reason: 'stop', message: { content: null, refusal: 'No.' } }, 'refusal', 'No.'],
  [{ message: { content: [{ text: 'a' }, { type: 'thinking' }, { text: 'b' }] } }, 'stop', 'ab'],
])('the choice %j finishes with %s', (choice, finish, text) => {
  expect(read({ choices: [choice] })).toEqual({ kind: 'completed', finish, text });
});

test.each([null, {}, { prompt_tokens: 0, completion_tokens: 0 }])(
  'usage of %j is left for an estimate',
  (usage) => expect(read({ ...ANSWER, usage })).not.toHaveProperty('tokens'),
);

test.each([null, '', {}, { code: 0, message: '' }])(
  'an error of %j beside an answer is none',
  (error) => expect(read({ ...ANSWER, error })).toMatchObject({ kind: 'completed', text: 'yes' }),
);

test('a 200 with no choice is a named failure', () => {
  expect(read({ choices: [] })).toMatchObject({ how: 'unusable', code: 'REPLY_UNREADABLE' });
});
