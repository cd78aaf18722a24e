import { setTimeout as sleep } from 'node:timers/promises';
import {
  EventPage,
  EventView,
  RunView,
  TimelineEntry,
  TimelinePage,
  UserJson,
} from '@interlock/api';
import { ServiceError } from '@interlock/service';
import * as z from 'zod';
import { SAFE } from './backends';
import { Count, Name, paging, Seq } from './fields';
import { streaming, unary } from './operation';

const REOPEN_PAUSE_MS = 100;

const after = Seq.optional().describe('Give only the events after this `seq`.');

export const listEvents = unary({
  summary: "Read a page of a run's history",
  rpc: 'RunService/ListEvents',
  method: 'GET',
  path: '/v1/runs/{run_id}/events',
  request: z.strictObject({ run_id: Name, after, ...paging(1000) }),
  reply: EventPage,
  answer: ({ run_id, after, page_size, page_token }, { caller, backends }) =>
    backends.runtime.listEvents(
      { caller, runId: run_id, after, pageSize: page_size, pageToken: page_token },
      SAFE,
    ),
});

export const watchRun = streaming({
  summary: 'Follow a run until it ends',
  rpc: 'RunService/WatchRun',
  method: 'GET',
  path: '/v1/runs/{run_id}/events',
  mediaType: 'text/event-stream',
  request: z.strictObject({ run_id: Name, after }),
  reply: z.union([EventView, RunView]),
  async *stream({ run_id, after = 0 }, { caller, backends }, signal) {
    for (;;) {
      let delivered = false;
      try {
        const updates = backends.runtime.watchRun({ caller, runId: run_id, after }, { signal });
        for await (const { seq, eventJson, runJson } of updates) {
          delivered = true;
          if (eventJson) after = seq;
          yield eventJson
            ? { field: 'event', seq, json: eventJson }
            : { field: 'run', json: runJson };
        }
        return;
      } catch (error) {
        // When the replica that was streaming stops, another goes on from the same event.
        const lost = error instanceof ServiceError && error.code === 'UNAVAILABLE';
        if (!lost || !delivered || signal.aborted) throw error;
        await sleep(REOPEN_PAUSE_MS);
      }
    }
  },
});

export const getTimeline = unary({
  summary: 'Read a page of history with the request of each call',
  rpc: 'RunService/GetTimeline',
  method: 'GET',
  path: '/v1/runs/{run_id}/timeline',
  request: z.strictObject({ run_id: Name, ...paging(1000) }),
  reply: TimelinePage,
  answer: ({ run_id, page_size, page_token }, { caller, backends }) =>
    backends.runtime.getTimeline(
      { caller, runId: run_id, pageSize: page_size, pageToken: page_token },
      SAFE,
    ),
});

export const getTimelineEntry = unary({
  summary: 'Read one entry of the timeline, with nothing in it shortened',
  rpc: 'RunService/GetTimelineEntry',
  method: 'GET',
  path: '/v1/runs/{run_id}/timeline/{seq}',
  request: z.strictObject({ run_id: Name, seq: Count }),
  reply: TimelineEntry,
  answer: ({ run_id, seq }, { caller, backends }) =>
    backends.runtime.getTimelineEntry({ caller, runId: run_id, after: seq - 1 }, SAFE),
});

export const getOutput = unary({
  summary: "Read one step's output whole",
  rpc: 'RunService/GetOutput',
  method: 'GET',
  path: '/v1/runs/{run_id}/outputs/{name}',
  request: z.strictObject({ run_id: Name, name: Name }),
  reply: UserJson,
  async answer({ run_id, name }, { caller, backends }) {
    const { json } = await backends.runtime.getOutput({ caller, runId: run_id, name }, SAFE);
    return { field: 'value', json };
  },
});

export const getGoal = unary({
  summary: "Read a run's goal whole",
  rpc: 'RunService/GetGoal',
  method: 'GET',
  path: '/v1/runs/{run_id}/goal',
  request: z.strictObject({ run_id: Name }),
  reply: UserJson,
  async answer({ run_id }, { caller, backends }) {
    const { json } = await backends.runtime.getGoal({ caller, runId: run_id }, SAFE);
    return { field: 'value', json };
  },
});
