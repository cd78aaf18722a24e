import { type Metadata, ServerInterceptingCall, type ServerInterceptor } from '@grpc/grpc-js';
import { countRequest, ErrorClassifier } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import pLimit, { type LimitFunction } from 'p-limit';
import { Capacity } from '../callers/capacity';
import { TokenVerifier } from '../callers/tokens';
import { authorizationIn } from './authorization';
import { PACKAGE } from './descriptors';
import { statusOf } from './status';

const UPLOADS_PER_CONNECTION = 4;

/**
 * A grpc-js interceptor. grpc-js buffers a whole message before any guard runs, so this checks the
 * token and the capacity earlier, on the headers. It also lets a connection upload only a few
 * messages at once; the others wait in the sender's memory.
 */
@Injectable()
export class UploadInterceptor {
  /** One queue per connection, so a caller that stalls in mid-message delays nobody else. */
  private readonly queues = new Map<string, { limit: LimitFunction; calls: number }>();

  constructor(
    @Inject(TokenVerifier) private readonly tokens: TokenVerifier,
    @Inject(Capacity) private readonly capacity: Capacity,
    @Inject(ErrorClassifier) private readonly errors: ErrorClassifier,
  ) {}

  readonly intercept: ServerInterceptor = ({ path }, call) => {
    if (!path.startsWith(`/${PACKAGE}.`)) return new ServerInterceptingCall(call);
    const began = performance.now();
    let endUpload: () => void;
    const uploadEnded = new Promise<void>((resolve) => (endUpload = resolve));

    const admit = async (metadata: Metadata, read: (metadata: Metadata) => void): Promise<void> => {
      try {
        await this.tokens.verify(authorizationIn(metadata));
        const reservation = this.capacity.reserve();
        void uploadEnded.then(() => reservation.release());
        await this.enqueue(call.getPeer(), () => {
          read(metadata);
          return uploadEnded;
        });
      } catch (error) {
        const failure = this.errors.classify(error);
        countRequest('grpc', path.slice(1), failure.code, performance.now() - began);
        call.sendStatus(statusOf(failure));
      }
    };

    return new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveMetadata: (metadata, next) => void admit(metadata, next),
          onReceiveMessage(message, next) {
            endUpload();
            next(message);
          },
          onCancel: () => endUpload(),
        }),
    });
  };

  private async enqueue(connection: string, upload: () => Promise<void>): Promise<void> {
    const queue = this.queues.get(connection) ?? {
      limit: pLimit(UPLOADS_PER_CONNECTION),
      calls: 0,
    };
    this.queues.set(connection, queue);
    queue.calls += 1;
    await queue.limit(upload);
    if (--queue.calls === 0) this.queues.delete(connection);
  }
}
