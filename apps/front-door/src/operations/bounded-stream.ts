import { ServiceError } from '@interlock/service';
import { TOKEN_EXPIRED } from '../callers/tokens';
import type { Answer, Call, StreamOperation } from './operation';
import type { Fields } from './parse-input';

const CHECK_MS = 1000;

/** An operation's stream, which lasts no longer than its caller, its token or this replica. */
export async function* boundedStream(
  operation: StreamOperation,
  input: Fields,
  call: Call,
): AsyncGenerator<Answer> {
  const { stopping } = call.backends;
  const hungUp = call.hungUp();
  const over = new AbortController();
  const endIfDue = (): void => {
    if (hungUp.aborted) over.abort(hungUp.reason);
    else if (stopping.aborted) over.abort(stopping.reason);
    else if (Date.now() >= call.expiresAt) {
      over.abort(new ServiceError('UNAUTHENTICATED', TOKEN_EXPIRED));
    }
  };

  // An interval, since a token may outlive the longest timer that Node can set.
  const clock = setInterval(endIfDue, CHECK_MS);
  for (const signal of [hungUp, stopping]) {
    signal.addEventListener('abort', endIfDue, { signal: over.signal });
  }
  try {
    endIfDue();
    for await (const answer of operation.stream(input, call, over.signal)) {
      endIfDue();
      over.signal.throwIfAborted();
      yield answer;
    }
  } finally {
    clearInterval(clock);
    over.abort();
  }
}
