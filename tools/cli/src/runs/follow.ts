import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '@interlock/api';
import { readJson } from '@interlock/json';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { type Api, isUnavailable, path, query, type Reply } from '../remote/api';

const RECONNECT = { pauseMs: 500, mostInARow: 15 };
const CHILD_WAIT_SECONDS = 20;

/** Past any event, so that the stream carries only the run, however long its history. */
const NO_EVENTS = 999_999_999;

export const mayMoveByItself = ({ status, decision }: RunView): boolean =>
  status === 'running' || decision?.reason === 'child';

async function* viewsOf(
  api: Api,
  runId: string,
  signal?: AbortSignal,
): AsyncGenerator<Reply<RunView>> {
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

/** A parent waits whether its child is busy or waits too, but a read returns early only for the latter. */
async function rests(api: Api, run: RunView, signal?: AbortSignal): Promise<boolean> {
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
 * Gives the run each time it changes, until it rests or `signal` aborts. A broken stream is opened
 * again, so a restart of the server goes unnoticed.
 */
export async function* untilRest(
  api: Api,
  runId: string,
  signal?: AbortSignal,
): AsyncGenerator<Reply<RunView>> {
  for (let failures = 0; !signal?.aborted; await sleep(RECONNECT.pauseMs)) {
    try {
      for await (const view of viewsOf(api, runId, signal)) {
        failures = 0;
        yield view;
        if (await rests(api, view.value, signal)) return;
      }
    } catch (error) {
      if (signal?.aborted) return;
      if (!isUnavailable(error) || (failures += 1) > RECONNECT.mostInARow) throw error;
    }
  }
}
