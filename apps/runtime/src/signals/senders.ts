import type { Caller } from '@interlock/interpreter';
import { type Namespace, parseNamespace } from '@interlock/namespaces';
import type { internal } from '@interlock/proto';
import { ServiceError } from '@interlock/service';
import { requesterOf } from '../access/request-fields';

export interface Sender {
  readonly namespace: Namespace;
  readonly sub: string;
  /** Absent for a webhook, which may send the signal that the settings give it. */
  readonly caller?: Caller;
}

export function senderOf(request: internal.SendSignalRequest): Sender {
  const { webhook } = request;
  if (webhook) {
    return { namespace: parseNamespace(webhook.namespace), sub: `webhook:${webhook.name}` };
  }
  const { namespace, caller } = requesterOf(request);
  return { namespace, sub: caller.sub, caller };
}

function senderProblem(
  { senderClaims: claims, senderRoles: roles }: internal.SignalDefinition,
  caller: Caller,
): string | undefined {
  if (claims.length + roles.length === 0) return 'is only for a webhook';
  const missing = claims.filter((claim) => !caller.claims.includes(claim));
  if (missing.length > 0) return `needs the claim ${missing.join(' and ')}`;
  const hasRole = roles.length === 0 || roles.some((role) => caller.roles.includes(role));
  return hasRole ? undefined : `needs the role ${roles.join(' or ')}`;
}

export function checkSender(signal: internal.SignalDefinition, { caller }: Sender): void {
  const problem = caller && senderProblem(signal, caller);
  if (problem) throw new ServiceError('WRONG_SENDER', `Sending ${signal.id} ${problem}.`);
}
