import type { ExternalContextCreator } from '@nestjs/core';
import type { GuardedRequest } from './guarded-request';

interface GuardedHandler<Args extends unknown[], Result> {
  handle(request: GuardedRequest, ...args: Args): Result;
}

const GUARDS_ONLY = { guards: true, interceptors: false, filters: false };

/**
 * Returns a function that runs the `@UseGuards` of a provider's `handle` method, and then the method.
 * Nest does this by itself only for controllers, and our routes come from the table of operations.
 * Call it in `onModuleInit` or later: Nest creates guards after providers.
 */
export function withGuards<Args extends unknown[], Result>(
  contexts: ExternalContextCreator,
  provider: GuardedHandler<Args, Result>,
): (request: GuardedRequest, ...args: Args) => Promise<Awaited<Result>> {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- Nest calls it on the provider
  const handle = provider.handle as (...args: unknown[]) => unknown;
  return contexts.create(
    provider,
    handle,
    'handle',
    undefined,
    undefined,
    undefined,
    undefined,
    GUARDS_ONLY,
  );
}
