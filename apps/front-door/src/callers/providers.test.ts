import { SECTIONS } from '@interlock/settings';
import { describe, expect, test } from 'vitest';
import { whyMcpOnly, whyNotForMcp } from './agent-tokens';
import { callerOf } from './identity';

const settingsOf = (more) =>
  SECTIONS.auth.parse({ issuer: 'https://id.example.com', audience: 'api.bank', ...more })!;

/** Each provider's claims, in the shapes that its documentation gives. */
const PROVIDERS = {
  keycloak: {
    user: {
      typ: 'Bearer',
      sub: 'user-1',
      sid: 'session',
      auth_time: 1,
      azp: 'console',
      name: 'Teller One',
      preferred_username: 'teller',
      scope: 'refunds:write',
      realm_access: { roles: ['approver'] },
      resource_access: { 'api.bank': { roles: ['auditor'] }, payroll: { roles: ['operator'] } },
    },
    services: [
      { typ: 'Bearer', sub: 's', client_id: 'app', preferred_username: 'service-account-app' },
      { typ: 'Bearer', sub: 's', sid: 'session', preferred_username: 'service-account-app' },
      { typ: 'Bearer', sub: 's', session_state: 'a', clientId: 'app', preferred_username: 'bot' },
      { typ: 'Bearer', sub: 's', preferred_username: 'bot' },
      { typ: 'Bearer', sub: 's', sid: 'session' },
    ],
    idToken: { typ: 'ID', sub: 'user-1', sid: 'session', auth_time: 1, azp: 'console' },
  },
  entra: {
    user: {
      sub: 'differs-by-application',
      oid: 'user-1',
      azp: 'console',
      name: 'Teller One',
      scp: 'refunds:write',
      roles: ['approver', 'auditor'],
    },
    services: [
      { sub: 's', oid: 's', azp: 'app', roles: ['approver'] },
      { sub: 's', oid: 's', appid: 'app', ver: '1.0' },
      { sub: 's', oid: 's', azp: 'app', idtyp: 'app', scp: 'a' },
      { sub: 'x', oid: 's', azp: 'app', idtyp: 'user', scp: 'a', xms_sub_fct: '3 13' },
      { sub: 'x', oid: 'user-1', azp: 'app', scp: 'a', xms_act_fct: '11' },
    ],
    idToken: { sub: 'x', oid: 'user-1', name: 'Teller One', roles: ['operator'] },
  },
  okta: {
    user: {
      sub: 'Teller One',
      uid: 'user-1',
      cid: 'console',
      scp: ['refunds:write'],
      groups: ['approver', 'auditor'],
    },
    services: [
      { sub: 'app', cid: 'app', scp: ['a'] },
      { sub: 'a custom subject', cid: 'app', auth_time: 1 },
      { sub: 'app', cid: 'app', uid: 'app' },
    ],
    idToken: { sub: 'user-1', jti: 'ID.1', amr: ['pwd'], groups: ['operator'] },
  },
  auth0: {
    user: {
      sub: 'auth0|user-1',
      azp: 'console',
      name: 'Teller One',
      scope: 'refunds:write',
      permissions: ['approver', 'auditor'],
    },
    services: [
      { sub: 'app@clients', azp: 'app', gty: 'client-credentials' },
      { sub: 'app@clients', client_id: 'app' },
      { sub: 'a|b', azp: 'app', gty: 'client-credentials' },
      { sub: 'app', client_id: 'app' },
    ],
    idToken: { sub: 'auth0|user-1', sid: 'session', name: 'Teller One' },
  },
};

describe.each(Object.entries(PROVIDERS))('%s', (provider, { user, services, idToken }) => {
  const read = (token, more = {}) => callerOf(token, settingsOf({ provider, ...more }));

  test("a user's token is a person's, with a name, roles and claims", () => {
    expect(read(user)).toEqual({
      sub: expect.stringMatching(/user-1$/),
      name: 'Teller One',
      claims: expect.arrayContaining(['refunds:write']),
      roles: ['approver', 'auditor'],
      human: true,
    });
  });

  test("a service's token is never a person's, whatever else is set", () => {
    for (const token of services) {
      for (const more of [{}, { person: 'has(token.sub)' }, { actor_claim: 'actor' }]) {
        expect(read({ ...token, actor: 'human' }, more).human, JSON.stringify(token)).toBe(false);
      }
    }
  });

  test('an ID token is refused', () => {
    expect(() => read(idToken)).toThrow('not an access token');
  });

  test('a setting beside it narrows who is a person, or replaces a claim', () => {
    const person = "token.acr == 'mfa'";
    expect(read(user, { person }).human).toBe(false);
    expect(read({ ...user, acr: 'mfa' }, { person }).human).toBe(true);
    expect(read({ ...user, teams: ['a'] }, { roles_claim: 'teams' }).roles).toEqual(['a']);
  });
});

test("at Entra, an application's roles are its claims, and the console asks for this API", () => {
  const auth = settingsOf({ provider: 'entra', console: { client_id: 'console' } });
  expect(callerOf({ oid: 's', azp: 'app', roles: ['a'] }, auth).claims).toEqual(['a']);
  expect(auth.console!.scope).toContain('api.bank/.default');
});

const MCP = 'https://interlock.example.com/mcp';
const BOTH = { audience: [MCP, 'api.bank'] };

test.each([
  ['for the resource', BOTH, { aud: MCP, azp: 'agent' }, true],
  ['for the resource, through the console', BOTH, { aud: MCP, azp: 'console' }, true],
  ['for both audiences', BOTH, { aud: [MCP, 'api.bank'] }, true],
  [
    'for both audiences, through the console',
    BOTH,
    { aud: [MCP, 'api.bank'], azp: 'console' },
    false,
  ],
  ['for the API, through another client', BOTH, { cid: 'agent' }, true],
  [
    'for the API, through a listed client',
    { ...BOTH, person_clients: ['app'] },
    { appid: 'app' },
    false,
  ],
  ['of a service', BOTH, { client_id: 'app', actor: undefined }, false],
  [
    'through another client, where mcp_scopes is set',
    { mcp_scopes: ['a'] },
    { azp: 'agent' },
    true,
  ],
  ['that names no client, where clients are listed', { person_clients: [] }, {}, true],
  ['through any client, without MCP sign-in', {}, { azp: 'app' }, false],
  ['for a lone audience that is the resource', { audience: MCP }, { aud: MCP, azp: 'app' }, true],
  ['for that, through the console', { audience: MCP }, { aud: MCP, azp: 'console' }, false],
])('whether only /mcp accepts a token %s', (_, settings, claims, mcpOnly) => {
  const auth = settingsOf({ console: { client_id: 'console' }, ...settings });
  const token = { sub: 'user-1', aud: 'api.bank', actor: 'human', ...claims };
  expect(whyMcpOnly(token, callerOf(token, auth), auth) !== undefined).toBe(mcpOnly);
});

test.each([
  ["a person's, through any client, without MCP sign-in", {}, { azp: 'agent' }, true],
  ['that, where clients are listed', { person_clients: [] }, { azp: 'agent' }, false],
  ['that, where /mcp is an audience', BOTH, { azp: 'agent' }, false],
  ["a person's, through the CLI", { cli: { client_id: 'cli' } }, { azp: 'cli' }, false],
  ["a person's that names no client", {}, {}, false],
  ["a service's", {}, { azp: 'agent', actor: undefined }, false],
])('whether /mcp refuses a token that is %s', (_, settings, claims, isRefused) => {
  const auth = settingsOf(settings);
  const token = { sub: 'user-1', aud: 'api.bank', actor: 'human', ...claims };
  expect(whyNotForMcp(token, callerOf(token, auth), auth) !== undefined).toBe(isRefused);
});
