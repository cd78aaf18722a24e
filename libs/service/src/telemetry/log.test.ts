import { expect, test } from 'vitest';
import { describeError } from './log';

function thrownBy(attempt) {
  try {
    return attempt();
  } catch (error) {
    return error;
  }
}

const fromPostgres = (code, message) =>
  Object.assign(new Error(message), { code, detail: 'Key (card)=(MARKER) already exists.' });

test.each([
  ['a parser', thrownBy(() => JSON.parse('{"card": MARKER\n    at MARKER}'))],
  ['a property read', thrownBy(() => (undefined as any)['MARKER'])],
  ['Postgres', fromPostgres('22P02', 'invalid input syntax for type uuid: "MARKER"')],
  ['a cause', new Error('failed', { cause: thrownBy(() => new URL('MARKER')) })],
  ['a thrown string', 'MARKER'],
])('input that %s repeats stays out of the log', (_, error) => {
  expect(JSON.stringify(describeError(error))).not.toContain('MARKER');
});

test('what an operator needs stays in', () => {
  expect(describeError(fromPostgres('42501', 'permission denied for table "runs"'))).toMatchObject({
    code: '42501',
    message: 'permission denied for table "runs"',
    stack: expect.arrayContaining([expect.stringContaining('log.test.ts')]),
  });
});
