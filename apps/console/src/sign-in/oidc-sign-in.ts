import { ErrorResponse, type User, UserManager, WebStorageStateStore } from 'oidc-client-ts';
import type { SharedSignIn } from './shared-sign-in';
import type { SignIn } from './sign-in';

const CALLBACK = '/signed-in';

interface Provider {
  issuer: string;
  audience: string;
  clientId: string;
  scope: string;
}

/** What a tab gets back when it returns from the provider. */
interface RedirectState {
  path: string;
  signInId: string;
}

/** Drops the tokens of a renewal or a code exchange that is answered after the sign-in has ended. */
class TokenStore extends WebStorageStateStore {
  constructor(private readonly shared: SharedSignIn) {
    super({ store: sessionStorage });
  }

  override async set(key: string, value: string): Promise<void> {
    if (!this.shared.ended) await super.set(key, value);
  }
}

async function finishSignIn(manager: UserManager, shared: SharedSignIn): Promise<User> {
  const user = await manager.signinRedirectCallback();
  const { path, signInId } = user.state as RedirectState;
  history.replaceState(null, '', path);
  if (signInId !== shared.id || shared.ended) {
    await manager.removeUser();
    throw new Error('Somebody signed out of this browser after this sign-in began.');
  }
  shared.admit(user.profile.sub);
  // Admitting another person empties the tab's storage.
  await manager.storeUser(user);
  return user;
}

/** The authorization code flow with PKCE. Tokens stay in this tab's session storage. */
export async function oidcSignIn(provider: Provider, shared: SharedSignIn): Promise<SignIn> {
  const manager = new UserManager({
    authority: provider.issuer,
    client_id: provider.clientId,
    scope: provider.scope,
    redirect_uri: location.origin + CALLBACK,
    post_logout_redirect_uri: `${location.origin}/`,
    extraQueryParams: { audience: provider.audience },
    userStore: new TokenStore(shared),
    // Without a refresh token this would open a frame, which the content security policy forbids.
    automaticSilentRenew: false,
  });

  let user = await (location.pathname === CALLBACK
    ? finishSignIn(manager, shared)
    : manager.getUser());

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
    token: () => (shared.ended ? undefined : user?.access_token),
    renew: () =>
      user?.refresh_token && !shared.ended ? (renewal ??= renew()) : Promise.resolve(false),
    begin: () =>
      manager.signinRedirect({
        state: {
          path: location.pathname + location.search,
          signInId: shared.id,
        } satisfies RedirectState,
        // The provider's own session may have outlived the sign-out, and would let anyone back in.
        prompt: shared.followsSignOut ? 'login' : undefined,
      }),
    async end() {
      shared.end();
      if (await manager.metadataService.getEndSessionEndpoint().catch(() => undefined)) {
        return manager.signoutRedirect({ id_token_hint: user?.id_token });
      }
      location.assign('/');
    },
  };
}
