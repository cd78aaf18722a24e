import { expect, test } from 'vitest';
import { callerOf } from './identity';

const read = (claims, settings = {}) =>
  callerOf({ sub: 'teller-1', ...claims }, {
    subject_claim: 'sub',
    scope_claim: 'scope',
    roles_claim: 'roles',
    actor_claim: 'actor',
    human_value: 'human',
    ...settings,
  } as any);

test('a token that says nothing more holds nothing and is no person', () => {
  expect(read({})).toEqual({ sub: 'teller-1', claims: [], roles: [], human: false });
});

test('a scope is words or a list', () => {
  expect(read({ scope: 'a  b' }).claims).toEqual(['a', 'b']);
  expect(read({ scp: ['a', 'b'] }, { scope_claim: 'scp' }).claims).toEqual(['a', 'b']);
});

test('a role with a space in it grants neither half', () => {
  expect(read({ roles: 'former operator' }).roles).toEqual(['former operator']);
});

test('a claim is found by a name that has dots in it, or by a path', () => {
  const url = 'https://example.com/roles';
  expect(read({ [url]: ['a'] }, { roles_claim: url }).roles).toEqual(['a']);
  expect(read({ realm: { roles: ['b'] } }, { roles_claim: 'realm.roles' }).roles).toEqual(['b']);
  expect(read({}, { roles_claim: 'constructor.name' }).roles).toEqual([]);
});

test('only the exact value marks a person', () => {
  for (const actor of ['Human', 'not human', true, { human: true }, [['human']]]) {
    expect(read({ actor }).human).toBe(false);
  }
  expect(read({ amr: ['pwd', 'mfa'] }, { actor_claim: 'amr', human_value: 'mfa' }).human).toBe(
    true,
  );
  expect(read({ person: true }, { actor_claim: 'person', human_value: 'true' }).human).toBe(true);
});

test.each([[''], [7], [['a']], ['a\u0000'], ['\ud800']])('a subject of %j names nobody', (sub) => {
  expect(() => read({ sub })).toThrow(expect.objectContaining({ code: 'UNAUTHENTICATED' }));
});

test.each(['schedule:nightly', 'webhook:network', 'Schedule:nightly'])(
  'no token can pose as %s',
  (sub) => {
    expect(() => read({ sub })).toThrow(expect.objectContaining({ code: 'UNAUTHENTICATED' }));
  },
);
