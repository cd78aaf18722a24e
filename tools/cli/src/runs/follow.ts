import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '@interlock/api';
import { readJson } from '@interlock/json';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { type Api, isUnavailable, path, query, type Reply } from '../remote/api';

const RECONNECT = { pauseMs: 500, mostInARow: 15 };

/**
 * Gives the run each time it changes, until `signal` aborts or the caller stops asking. It picks a
 * broken stream up where it stopped, so a restart of the server goes unnoticed.
 */
export async function* watchRun(
  api: Api,
  runId: string,
  signal?: AbortSignal,
): AsyncGenerator<Reply<RunView>> {
  let after: string | undefined;
  for (let failures = 0; !signal?.aborted; await sleep(RECONNECT.pauseMs)) {
    const messages: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => messages.push(message) });
    const target = path`/v1/runs/${runId}/events` + query({ after });
    try {
      for await (const chunk of api.stream(target, {
        headers: { accept: 'text/event-stream' },
        signal,
      })) {
        failures = 0;
        parser.feed(chunk);
        for (const { event, id, data } of messages.splice(0)) {
          if (event === 'event') after = id;
          if (event === 'run') yield { text: data, value: readJson(data) as RunView };
        }
      }
    } catch (error) {
      if (signal?.aborted) return;
      if (!isUnavailable(error) || (failures += 1) > RECONNECT.mostInARow) throw error;
    }
  }
}
