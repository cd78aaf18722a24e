import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { NewJob } from '../job-queue';
import type { RunSnapshot } from '../runs/run-snapshot';

/** How the drivers inform the watcher and the worker, which they may not import. */
@Injectable()
export class DriverEvents extends EventEmitter<{
  /** A driver has committed or read this state of its run. */
  snapshot: [RunSnapshot];
  /** A commit has stored a job that no replica holds. */
  jobStored: [NewJob];
}> {}
