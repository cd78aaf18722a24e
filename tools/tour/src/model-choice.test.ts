import { expect, test } from 'vitest';
import { chooseModel } from './model-choice';

const sandbox = { SANDBOX_URL: 'bank', OPENAI_BASE_URL: 'stand-in', OPENAI_MODEL: 'stand-in' };

test.each([
  [{}, 'stand-in', 'stand-in'],
  [{ OPENAI_API_KEY: '' }, 'stand-in', 'stand-in'],
  [{ OPENAI_API_KEY: 'key' }, 'https://api.openai.com/v1', undefined],
  [{ OPENAI_BASE_URL: 'own', OPENAI_MODEL: 'small' }, 'own', 'small'],
])('with %j, model calls go to %s', (given, url, name) => {
  const { env } = chooseModel(sandbox, given);
  expect([env.SANDBOX_URL, env.OPENAI_BASE_URL, env.OPENAI_MODEL]).toEqual(['bank', url, name]);
});
