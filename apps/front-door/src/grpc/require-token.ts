import { ServerInterceptingCall, type ServerInterceptor } from '@grpc/grpc-js';
import { countRequest, type Service } from '@interlock/service';
import type { Tokens } from '../callers/tokens';
import { PACKAGE } from './descriptors';
import { authorizationIn } from './grpc.controller';
import { statusOf } from './status';

/** Refuses a bad token on the call's headers, so that a stranger's message is never buffered. */
export function requireToken(tokens: Tokens, service: Service): ServerInterceptor {
  return ({ path }, call) => {
    if (!path.startsWith(`/${PACKAGE}.`)) return new ServerInterceptingCall(call);
    const began = performance.now();
    const refuse = (error: unknown): void => {
      const failure = service.classify(error);
      countRequest('grpc', path.slice(1), failure.code, performance.now() - began);
      call.sendStatus(statusOf(failure));
    };
    return new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveMetadata: (metadata, next) =>
            void tokens.check(authorizationIn(metadata)).then(() => next(metadata), refuse),
        }),
    });
  };
}
