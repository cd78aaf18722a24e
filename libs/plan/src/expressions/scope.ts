import { JsonNode, objectOf, writeJson } from '@interlock/json';

/** How a decision was made. Times are milliseconds since the epoch. */
export interface Decided {
  readonly move: string;
  readonly by: readonly string[];
  readonly comments: readonly string[];
  readonly at: number;
}

export interface Scope {
  readonly goal: JsonNode;
  readonly outputs: ReadonlyMap<string, JsonNode>;
  readonly args?: JsonNode;
  readonly item?: JsonNode;
  readonly now?: number;
  readonly run?: { readonly id: string; readonly initiator: string; readonly startedAt: number };
  readonly decisions?: ReadonlyMap<string, Decided>;
  /** By step: `{status, error}` of its latest call. */
  readonly calls?: ReadonlyMap<string, JsonNode>;
  /** In a control's `require`: the earlier call's request and reply, and this call's request. */
  readonly sent?: JsonNode;
  readonly reply?: JsonNode;
  readonly request?: JsonNode;
  readonly nullIsAbsent?: boolean;
}

const timeText = (time: number): string => new Date(time).toISOString().replace('.000Z', 'Z');

/** A variable as JSON, with each time as its usual text. */
export function variableOf(name: string | undefined, scope: Scope): JsonNode | undefined {
  const { now, run, decisions = new Map<string, Decided>() } = scope;
  switch (name) {
    case 'goal':
    case 'args':
    case 'item':
    case 'sent':
    case 'reply':
    case 'request':
      return scope[name];
    case 'outputs':
    case 'calls':
      return new JsonNode(objectOf(Array.from(scope[name] ?? [], ([k, { json }]) => [k, json])));
    case 'now':
      return now === undefined ? undefined : new JsonNode(writeJson(timeText(now)));
    case 'run':
      return (
        run &&
        new JsonNode(
          writeJson({ id: run.id, initiator: run.initiator, started_at: timeText(run.startedAt) }),
        )
      );
    case 'decisions':
      return new JsonNode(
        objectOf(
          Array.from(decisions, ([k, { move, by, comments, at }]) => [
            k,
            writeJson({ move, by, comments, at: timeText(at) }),
          ]),
        ),
      );
    default:
      return undefined;
  }
}
