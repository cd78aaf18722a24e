import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '@interlock/api';
import { readJson } from '@interlock/json';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { type Api, isUnavailable, path, query, type ApiReply } from '../remote/api';

const RECONNECT = { pauseMs: 500, maxInARow: 15 };
const CHILD_WAIT_SECONDS = 20;

/** Past any event, so that the stream carries only the run, however long its history. */
const NO_EVENTS = 999_999_999;

/** The run waits for a time, a signal or a poll, which may take weeks. */
export const isPaused = ({ decision }: RunView): boolean =>
  ['timer', 'signal', 'poll'].includes(decision?.reason ?? '');

export const mayMoveByItself = ({ status, decision }: RunView): boolean =>
  status === 'running' || decision?.reason === 'child';

async function* viewsOf(
  api: Api,
  runId: string,
  signal?: AbortSignal,
): AsyncGenerator<ApiReply<RunView>> {
  const messages: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  const target = path`/v1/runs/${runId}/events` + query({ after: NO_EVENTS });
  for await (const chunk of api.stream(target, {
    headers: { accept: 'text/event-stream' },
    signal,
  })) {
    parser.feed(chunk);
    for (const { event, data } of messages.splice(0)) {
      if (event === 'run') yield { text: data, value: readJson(data) as RunView };
    }
  }
}

/**
 * A parent has the status `waiting` whether its child is running or waiting. A read with `wait`
 * tells the two apart: it returns early only if the child is waiting too.
 */
async function waitsOrHasEnded(api: Api, run: RunView, signal?: AbortSignal): Promise<boolean> {
  if (run.decision?.reason !== 'child') return run.status !== 'running';
  const target = path`/v1/runs/${run.run_id}` + query({ wait: CHILD_WAIT_SECONDS });
  for (;;) {
    const askedAt = performance.now();
    const { value } = await api.call<RunView>(target, { signal });
    if (value.decision?.id !== run.decision.id) return false;
    if (performance.now() - askedAt < (CHILD_WAIT_SECONDS - 1) * 1000) return true;
  }
}

/**
 * Yields the run each time it changes, until it waits or ends, or `signal` aborts. A broken stream
 * is opened again, so it survives a restart of the server.
 */
export async function* untilWaitOrEnd(
  api: Api,
  runId: string,
  signal?: AbortSignal,
  pastPauses = false,
): AsyncGenerator<ApiReply<RunView>> {
  for (let failures = 0; !signal?.aborted; await sleep(RECONNECT.pauseMs)) {
    try {
      for await (const view of viewsOf(api, runId, signal)) {
        failures = 0;
        yield view;
        if (pastPauses && isPaused(view.value)) continue;
        if (await waitsOrHasEnded(api, view.value, signal)) return;
      }
    } catch (error) {
      if (signal?.aborted) return;
      if (!isUnavailable(error) || (failures += 1) > RECONNECT.maxInARow) throw error;
    }
  }
}
