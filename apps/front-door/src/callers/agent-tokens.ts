// An MCP client holds the token that a person signed in for. Outside /mcp, nothing else would
// tell its calls from that person's own.
import { apiAudienceOf, type AuthSettings, mcpResourcesOf } from '@interlock/settings';
import type { JWTPayload } from 'jose';
import type { Caller } from './identity';

/** The client that the token was issued to, under each provider's name for it. */
const clientOf = ({ azp, client_id, cid, appid }: JWTPayload): string | undefined =>
  [azp, client_id, cid, appid].find((value) => typeof value === 'string');

const isListedClient = (client: string | undefined, auth: AuthSettings): boolean =>
  client !== undefined &&
  [auth.console?.client_id, auth.cli?.client_id, ...(auth.person_clients ?? [])].includes(client);

const keepsAgentsApart = (auth: AuthSettings): boolean =>
  mcpResourcesOf(auth).length > 0 ||
  auth.mcp_scopes.length > 0 ||
  auth.person_clients !== undefined;

/**
 * Why /mcp refuses this token, or undefined if it does not. Until the settings keep agents' clients
 * apart, an agent that held a person's token could decide gates with it.
 */
export function whyNotForMcp(
  token: JWTPayload,
  { human }: Caller,
  auth: AuthSettings,
): string | undefined {
  const client = clientOf(token);
  if (keepsAgentsApart(auth) || !human || client === undefined || isListedClient(client, auth)) {
    return;
  }
  return "This person's token could decide gates outside /mcp, so no agent may hold it. Set auth.person_clients to your own applications' clients, or to []. Other clients' tokens then work only at /mcp.";
}

/** Why this token is accepted only at /mcp, or undefined if it is accepted everywhere. */
export function whyMcpOnly(
  token: JWTPayload,
  { human }: Caller,
  auth: AuthSettings,
): string | undefined {
  if (!keepsAgentsApart(auth)) return;

  const resources = mcpResourcesOf(auth).filter((resource) => resource !== apiAudienceOf(auth));
  const client = clientOf(token);
  const isListed = isListedClient(client, auth);
  const audiences = [token.aud ?? []].flat();
  const isForApi = [auth.audience]
    .flat()
    .some((audience) => audiences.includes(audience) && !resources.includes(audience));
  if (resources.some((resource) => audiences.includes(resource)) && !(isForApi && isListed)) {
    return 'The token is meant for /mcp, and no other call accepts it.';
  }

  // Some providers give every client the same audience, so the client has to tell them apart.
  if (!human || isListed || (client === undefined && !auth.person_clients)) return;
  return "The token is a person's, but its client is not in auth.person_clients, so only /mcp accepts it.";
}
