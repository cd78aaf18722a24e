import { type Metadata, ServerInterceptingCall, type ServerInterceptor } from '@grpc/grpc-js';
import { countRequest } from '@interlock/service';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Entrance } from '../entrance';
import { PACKAGE } from './descriptors';
import { statusOf } from './status';

const UPLOADS_PER_CONNECTION = 4;

export const authorizationIn = (metadata: Metadata): string | undefined =>
  metadata.get('authorization')[0]?.toString();

/** Turns are by connection, so that a caller who stalls in mid-message holds up nobody else. */
class Uploads {
  private readonly queues = new Map<string, { turns: LimitFunction; calls: number }>();

  async inTurn(connection: string, receive: () => Promise<void>): Promise<void> {
    const queue = this.queues.get(connection) ?? {
      turns: pLimit(UPLOADS_PER_CONNECTION),
      calls: 0,
    };
    this.queues.set(connection, queue);
    queue.calls += 1;
    await queue.turns(receive);
    if (--queue.calls === 0) this.queues.delete(connection);
  }
}

/**
 * grpc-js buffers a whole message before any handler sees it. So a call is checked on its headers,
 * and a connection sends only a few messages at once: the others wait in the sender's memory.
 */
export function admitCalls(entrance: Entrance): ServerInterceptor {
  const uploads = new Uploads();

  return ({ path }, call) => {
    if (!path.startsWith(`/${PACKAGE}.`)) return new ServerInterceptingCall(call);
    const began = performance.now();
    let endUpload: () => void;
    const uploadEnded = new Promise<void>((resolve) => (endUpload = resolve));

    async function admit(metadata: Metadata, read: (metadata: Metadata) => void): Promise<void> {
      try {
        const { place } = await entrance.enter(authorizationIn(metadata));
        void uploadEnded.then(() => place.release());
        await uploads.inTurn(call.getPeer(), () => {
          read(metadata);
          return uploadEnded;
        });
      } catch (error) {
        const failure = entrance.classify(error);
        countRequest('grpc', path.slice(1), failure.code, performance.now() - began);
        call.sendStatus(statusOf(failure));
      }
    }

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
}
