import type { Server } from 'node:http';
import {
  type BeforeApplicationShutdown,
  Inject,
  Injectable,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { LONG_POLL_MS } from '../operations/wait-for-run';

const IDLE_CHECK_MS = 100;
/** Every wait has been answered by then; only callers that have stopped reading remain. */
const DRAIN_MS = LONG_POLL_MS + 10_000;

/** Nest closes the HTTP server between these two hooks, and waits for every connection to end. */
@Injectable()
export class ConnectionDrain implements BeforeApplicationShutdown, OnApplicationShutdown {
  private idleCheck?: NodeJS.Timeout;
  private deadline?: NodeJS.Timeout;

  constructor(@Inject(HttpAdapterHost) private readonly host: HttpAdapterHost) {}

  beforeApplicationShutdown(): void {
    const server = this.host.httpAdapter.getHttpServer() as Server;
    // Node closes only the connections that are idle at the start, not those that become idle later.
    this.idleCheck = setInterval(() => server.closeIdleConnections(), IDLE_CHECK_MS);
    this.deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  }

  onApplicationShutdown(): void {
    clearInterval(this.idleCheck);
    clearTimeout(this.deadline);
  }
}
