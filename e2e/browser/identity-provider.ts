import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import Provider from 'oidc-provider';

const CLIENT_ID = 'interlock-console';
const AUDIENCE = 'interlock';
const RESOURCE = 'urn:interlock:api';
const LASTING = ['AccessToken', 'Grant', 'IdToken', 'Interaction', 'RefreshToken', 'Session'];

// The provider's own pages load a font from another host.
const LOGIN_PAGE = `<!doctype html><title>Identity provider</title>
<form method="post"><label>User <input name="user"></label><button>Log in</button></form>`;
const logoutPage = (form: string) => `<!doctype html><title>Identity provider</title>${form}
<button form="op.logoutForm" name="logout" value="yes">Log out</button>`;

/** An OpenID provider that demands PKCE. Anyone may log in, as an approver. */
export async function startIdentityProvider(consoleUrl: string) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const policy = { refreshTokens: false };
  const grants: string[] = [];

  const provider = new Provider(issuer, {
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: 'key-1' }] },
    cookies: { keys: ['a key for tests'] },
    clients: [
      {
        client_id: CLIENT_ID,
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: [`${consoleUrl}/signed-in`],
        post_logout_redirect_uris: [`${consoleUrl}/`],
      },
    ],
    pkce: { required: () => true },
    clientBasedCORS: (_context, origin) => origin === consoleUrl,
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    extraTokenClaims: () => ({ actor: 'human', roles: ['approver'] }),
    issueRefreshToken: () => policy.refreshTokens,
    renderError: (context, out) => void (context.body = JSON.stringify(out)),
    ttl: Object.fromEntries(LASTING.map((model) => [model, 3600])),
    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: {
        logoutSource: (context, form) => void (context.body = logoutPage(form)),
      },
      resourceIndicators: {
        defaultResource: () => RESOURCE,
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: '', audience: AUDIENCE, accessTokenFormat: 'jwt' }),
      },
    },
  });
  provider.on('grant.success', (context) => grants.push(context.oidc.params.grant_type));

  const answer = provider.callback();
  server.on('request', async (request, response) => {
    if (!request.url?.startsWith('/interaction/')) return answer(request, response);
    if (request.method === 'GET') {
      return response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_PAGE);
    }
    const accountId = new URLSearchParams(await text(request)).get('user');
    const grant = new provider.Grant({ accountId, clientId: CLIENT_ID });
    grant.addOIDCScope('openid profile');
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });

  const sign = (claims: object, expiry: string) =>
    new SignJWT({ ...claims, iss: issuer, aud: AUDIENCE })
      .setProtectedHeader({ alg: 'RS256', kid: 'key-1' })
      .setExpirationTime(expiry)
      .sign(privateKey);

  return {
    issuer,
    policy,
    /** The grant type of each token request that succeeded. */
    grants,
    serviceToken: (sub: string, roles: string[]) => sign({ sub, roles }, '1h'),
    expiredToken: (sub: string) => sign({ sub }, '1h ago'),
    close: () => server.close().closeAllConnections(),
  };
}
