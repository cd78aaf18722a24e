import { setTimeout as sleep } from 'node:timers/promises';
import {
  EventPage,
  EventView,
  RunView,
  TimelineEntry,
  TimelinePage,
  UserJson,
} from '@interlock/api';
import { writeJson } from '@interlock/json';
import { convert } from '@interlock/messages';
import type { internal, v1 } from '@interlock/proto';
import { ServiceError } from '@interlock/service';
import * as z from 'zod';
import { Name } from '../text-schemas';
import { type OperationAnswer, ViewAnswer } from './answer';
import { SAFE } from './backends';
import { Count, paging, Seq } from './fields';
import { streaming, unary } from './operation';
import { runCallerOf } from './run-caller';

const REOPEN_PAUSE_MS = 100;

const after = Seq.optional().describe('Give only the events after this `seq`.');

/** Over gRPC an update is a message that holds an event or the run. Over HTTP it is one of the two. */
function updateAnswer(update: internal.RunUpdate): OperationAnswer {
  const event = update.view?.event;
  return {
    event: event ? 'event' : 'run',
    seq: event?.seq,
    message: update.view,
    get json() {
      const view = convert.runUpdate.toView(update);
      return writeJson('event' in view ? view.event : view.run);
    },
  };
}

const valueAnswer = ({ valueJson }: internal.ValueReply): OperationAnswer => ({
  json: valueJson,
  message: { valueJson } satisfies v1.WholeValue,
});

export const listEvents = unary({
  summary: "Read a page of a run's history",
  rpc: 'RunService/ListEvents',
  method: 'GET',
  path: '/v1/runs/{run_id}/events',
  request: z.strictObject({ run_id: Name, after, ...paging(1000) }),
  reply: EventPage,
  async answer({ run_id: runId, after, page_size: pageSize, page_token: pageToken }, call) {
    const request = { caller: runCallerOf(call), runId, after, pageSize, pageToken };
    return new ViewAnswer(convert.eventPage, await call.backends.runtime.listEvents(request, SAFE));
  },
});

export const watchRun = streaming({
  summary: 'Follow a run until it ends',
  rpc: 'RunService/WatchRun',
  method: 'GET',
  path: '/v1/runs/{run_id}/events',
  mediaType: 'text/event-stream',
  request: z.strictObject({ run_id: Name, after }),
  reply: z.union([EventView, RunView]),
  async *stream({ run_id, after = 0 }, call, signal) {
    const caller = runCallerOf(call);
    for (;;) {
      let delivered = false;
      try {
        const request = { caller, runId: run_id, after };
        for await (const update of call.backends.runtime.watchRun(request, { signal })) {
          delivered = true;
          const answer = updateAnswer(update);
          after = answer.seq ?? after;
          yield answer;
        }
        return;
      } catch (error) {
        // When the replica that was streaming stops, another continues from the same event.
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
  async answer({ run_id: runId, page_size: pageSize, page_token: pageToken }, call) {
    const request = { caller: runCallerOf(call), runId, pageSize, pageToken };
    const page = await call.backends.runtime.getTimeline(request, SAFE);
    return new ViewAnswer(convert.timelinePage, page);
  },
});

export const getTimelineEntry = unary({
  summary: 'Read one entry of the timeline, with nothing in it shortened',
  rpc: 'RunService/GetTimelineEntry',
  method: 'GET',
  path: '/v1/runs/{run_id}/timeline/{seq}',
  request: z.strictObject({ run_id: Name, seq: Count }),
  reply: TimelineEntry,
  async answer({ run_id, seq }, call) {
    const request = { caller: runCallerOf(call), runId: run_id, after: seq - 1 };
    const entry = await call.backends.runtime.getTimelineEntry(request, SAFE);
    return new ViewAnswer(convert.timelineEntry, entry);
  },
});

export const getOutput = unary({
  summary: "Read one step's output whole",
  rpc: 'RunService/GetOutput',
  method: 'GET',
  path: '/v1/runs/{run_id}/outputs/{name}',
  request: z.strictObject({ run_id: Name, name: Name }),
  reply: UserJson,
  async answer({ run_id, name }, call) {
    const request = { caller: runCallerOf(call), runId: run_id, name };
    return valueAnswer(await call.backends.runtime.getOutput(request, SAFE));
  },
});

export const getGoal = unary({
  summary: "Read a run's goal whole",
  rpc: 'RunService/GetGoal',
  method: 'GET',
  path: '/v1/runs/{run_id}/goal',
  request: z.strictObject({ run_id: Name }),
  reply: UserJson,
  async answer({ run_id }, call) {
    const request = { caller: runCallerOf(call), runId: run_id };
    return valueAnswer(await call.backends.runtime.getGoal(request, SAFE));
  },
});
