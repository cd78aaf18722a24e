import type { internal } from '@interlock/proto';
import type { Call } from './operation';

/** The caller as the runtime is told of them. */
export const runCallerOf = ({ caller, namespace }: Call): internal.RunCaller => ({
  sub: caller.sub,
  claims: caller.claims,
  roles: caller.roles,
  human: caller.human,
  namespace,
});
