// The part of a control's `after` that is checked on a run's real values.
import { fieldsOf, JsonNode, type JsonText, objectOf, valueKey } from '@interlock/json';
import { type Aliases, holds, memoize, type Precondition } from '@interlock/plan';
import { listed } from '@interlock/text';
import { record, share } from '../changes/record';
import { scopeOf } from '../data/scope';
import type { Draft } from '../draft';
import type { Evidence } from '../events/event';
import type { Failure } from '../events/outcome';
import type { Request } from '../request';
import type { Run } from '../run';
import { tryTo } from '../step-error';
import { controlsOn, sourceName, watchedBy } from './controls-of';

export function addEvidence(draft: Draft, evidence: Evidence): void {
  const [sent, reply] = [share(draft, evidence.sent), share(draft, evidence.reply)];
  record(draft, 'evidence', { ...evidence, sent, reply });
}

/** Keeps a successful call, if some control may ask about it. */
export function keepEvidence(
  draft: Draft,
  request: Request,
  reply: JsonText,
  undoable: boolean,
): void {
  const { run, workflow, at } = draft;
  if (!('tool' in request)) return;
  const own = watchedBy(workflow);
  if (own.length + run.watched.length === 0) return;
  const source = sourceName({ route: workflow.route, tool: request.tool });
  if (!own.includes(source) && !run.watched.includes(source)) return;
  const sent = objectOf([...fieldsOf(request.body)].filter(([name]) => name !== 'notes'));
  addEvidence(draft, { source, at, sent, reply, undoable: undoable || undefined });
}

/** A request's fields under the names that the control uses. */
function renamed(body: JsonText, aliases: Aliases): Map<string, JsonText> {
  const own = fieldsOf(body);
  const fields = new Map(own);
  for (const [name, alias] of aliases) {
    const value = own.get(alias);
    if (value) fields.set(name, value);
  }
  return fields;
}

/** Undefined if a field is missing or null, since that matches nothing. */
function matchKey(fields: Map<string, JsonText>, match: readonly string[]): string | undefined {
  const values = match.map((name) => fields.get(name));
  const given = values.filter((value) => value !== undefined && value !== 'null') as JsonText[];
  return given.length === match.length ? given.map(valueKey).join() : undefined;
}

interface EarlierCall {
  readonly at: number;
  readonly sent: JsonNode;
  readonly reply: JsonNode;
}

/** The latest call for each value of the `match` fields. A fan-out asks once for each item. */
const latestCalls = memoize((evidence: Run['evidence']) =>
  memoize(({ sources, match }: Precondition): Map<string, EarlierCall> => {
    const latest = new Map<string, EarlierCall>();
    for (const { source, at, sent, reply } of evidence) {
      const from = sources.find((candidate) => sourceName(candidate) === source);
      const fields = from && renamed(sent, from.aliases);
      const key = fields && matchKey(fields, match);
      if (!fields || key === undefined || at < (latest.get(key)?.at ?? at)) continue;
      latest.set(key, { at, sent: new JsonNode(objectOf(fields)), reply: new JsonNode(reply) });
    }
    return latest;
  }),
);

function whyNot(
  draft: Draft,
  precondition: Precondition,
  fields: Map<string, JsonText>,
): string | undefined {
  const { tool, match, require, withinMs = Infinity } = precondition;
  const key = matchKey(fields, match);
  const earlier = key !== undefined && latestCalls(draft.run.evidence)(precondition).get(key);
  if (!earlier) {
    return `no call of ${tool} has succeeded${match.length > 0 ? ` with the same ${listed(match)}` : ''}`;
  }
  if (draft.at - earlier.at > withinMs) return `the answer of ${tool} is too old`;
  if (require === undefined) return undefined;
  const { sent, reply } = earlier;
  const request = new JsonNode(objectOf(fields));
  const scope = { ...scopeOf(draft), sent, reply, request, nullIsAbsent: false };
  const { value, failure } = tryTo(() => holds(require, scope));
  if (failure) return `the answer of ${tool} cannot be judged: ${failure.message}`;
  return value ? undefined : `the answer of ${tool} does not meet \`${require}\``;
}

export const CONTROL_VIOLATED = 'CONTROL_VIOLATED';

/** Why a request may not be sent now, if it may not. */
export function violationOf(draft: Draft, request: Request): Failure | undefined {
  if (!('tool' in request)) return undefined;
  for (const { owner, aliases, after } of controlsOn(draft.workflow, request)) {
    for (const precondition of after) {
      const why = whyNot(draft, precondition, renamed(request.body, aliases));
      if (why)
        return {
          code: CONTROL_VIOLATED,
          message: `a control of ${owner} forbids the call: ${why}`,
        };
    }
  }
  return undefined;
}
