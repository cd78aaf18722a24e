import { ErrorResponse, UserManager } from 'oidc-client-ts';
import type { SignIn } from './sign-in';

const CALLBACK = '/signed-in';

interface Provider {
  issuer: string;
  audience: string;
  clientId: string;
  scope: string;
}

/** The authorization code flow with PKCE. Tokens stay in this tab's session storage. */
export async function oidcSignIn(provider: Provider): Promise<SignIn> {
  const manager = new UserManager({
    authority: provider.issuer,
    client_id: provider.clientId,
    scope: provider.scope,
    redirect_uri: location.origin + CALLBACK,
    post_logout_redirect_uri: `${location.origin}/`,
    extraQueryParams: { audience: provider.audience },
    // Without a refresh token this would open a frame, which the content security policy forbids.
    automaticSilentRenew: false,
  });

  let user = await manager.getUser();
  if (location.pathname === CALLBACK) {
    user = await manager.signinRedirectCallback();
    history.replaceState(null, '', typeof user.state === 'string' ? user.state : '/');
  }

  // A refresh token may be good for one use only, so requests that fail together share a renewal.
  let renewal: Promise<boolean> | undefined;
  async function renew(): Promise<boolean> {
    try {
      user = await manager.signinSilent();
      return true;
    } catch (error) {
      // A token that the provider has refused is not offered again at every poll.
      if (user && error instanceof ErrorResponse) user.refresh_token = undefined;
      return false;
    } finally {
      renewal = undefined;
    }
  }

  return {
    token: () => user?.access_token,
    renew: () => (user?.refresh_token ? (renewal ??= renew()) : Promise.resolve(false)),
    begin: () => manager.signinRedirect({ state: location.pathname + location.search }),
    async end() {
      if (await manager.metadataService.getEndSessionEndpoint().catch(() => undefined)) {
        return manager.signoutRedirect();
      }
      await manager.removeUser();
      location.assign('/');
    },
  };
}
