import { devSignIn } from './dev-sign-in';
import type { SharedSignIn } from './shared-sign-in';
import type { SignIn } from './sign-in';

const DEV_ISSUER = 'urn:interlock:dev';

interface ConsoleConfig {
  issuer: string;
  audience: string;
  client_id: string | null;
  scope: string;
}

/** The front door's issuer alone picks the method, so no link can bring up personas in production. */
export async function restoreSignIn(shared: SharedSignIn): Promise<SignIn> {
  const reply = await fetch('/console.json');
  if (!reply.ok) throw new Error(`Interlock answered ${reply.status} when asked how to sign in.`);
  const { client_id: clientId, ...config } = (await reply.json()) as ConsoleConfig;

  if (config.issuer === DEV_ISSUER) return devSignIn(shared);
  if (!clientId) {
    throw new Error('The console has no OIDC client. Set auth.console.client_id in the settings.');
  }
  const { oidcSignIn } = await import('./oidc-sign-in');
  return oidcSignIn({ ...config, clientId }, shared);
}
