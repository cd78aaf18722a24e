import { JsonNode, type JsonText, NULL, objectOf, RawJson, writeJson } from '@interlock/json';
import {
  callPaths,
  compileExpression,
  type Executor,
  expressionsOf,
  keptHeadersOf,
  memoize,
  outputPaths,
  type Scope,
  type Workflow,
} from '@interlock/plan';
import { record, share } from '../changes/record';
import { intactValue, MASK, type Text } from '../changes/text';
import type { Draft } from '../draft';
import type { StepFailure } from '../failure';
import type { Request } from '../request';
import type { Provenance, Run } from '../run';
import type { UnitResult } from '../step';
import { combined, setProvenance } from './provenance';
import { learnSecrets } from './secrets';

export function setOutput(draft: Draft, name: string, json: Text, provenance: Provenance): void {
  record(draft, 'output', { name, json: share(draft, json) });
  setProvenance(draft, `outputs.${name}`, provenance);
  const paths = outputPaths(draft.plan, name);
  learnSecrets(draft, draft.run.outputs.get(name)?.json ?? NULL, paths);
}

/** Whether a model of this run can have been shown a mask. */
export const usesMasks = ({ secrets, memories }: Run): boolean =>
  secrets.size > 0 || memories.some(({ text }) => text.includes(MASK));

/** Whether an output holds a mask that a model repeated from its prompt. */
export function repeatsMask(
  run: Run,
  kind: Executor['kind'] | Request['kind'],
  output: JsonText,
): boolean {
  switch (kind) {
    case 'child':
      return output.includes(MASK);
    case 'model':
      return usesMasks(run) && output.includes(MASK);
    case 'tool':
    case 'http':
    case 'grpc':
    case 'script':
      return false;
  }
}

/**
 * A failure as expressions see it. Its body is null if the other side gave none. A provider's error may
 * quote a prompt, so what holds a mask is left out.
 */
export const errorOf = ({ code, message, detail }: Omit<StepFailure, 'step'>): object => ({
  code,
  message: message.includes(MASK) ? 'the message holds a redacted value' : message,
  body: new RawJson(intactValue(detail ?? NULL) ?? NULL),
});

/** Most workflows never read `calls`, and their histories do not store it. */
export const readsCalls = memoize((workflow: Workflow): boolean =>
  workflow.states.flatMap(expressionsOf).some((source) => {
    if (!source.includes('calls')) return false;
    const { reads, tests } = compileExpression(source);
    return [...reads, ...tests].some(([root]) => root === 'calls');
  }),
);

const keepsHeaders = memoize(({ tools }: Workflow): boolean =>
  tools.some((tool) => keptHeadersOf(tool).length > 0),
);

const NO_HEADERS = objectOf([]);

interface CallResult {
  readonly status?: number;
  readonly headers?: JsonText;
  readonly failure?: StepFailure;
  /** Of an item that its `for_each` went on past, as its output has it. */
  readonly itemError?: JsonText;
  readonly private?: boolean;
  /** Those of its request, which a service's error may repeat. */
  readonly suppliers?: readonly string[];
}

function callJson(workflow: Workflow, result: CallResult): JsonText {
  const { status = null, failure, itemError } = result;
  const error = failure ? errorOf(failure) : itemError && new RawJson(itemError);
  // A call with no reply has none either, so that `has(calls.pay.headers.location)` always works.
  const kept =
    result.headers ?? failure?.headers ?? (keepsHeaders(workflow) ? NO_HEADERS : undefined);
  return writeJson({ status, headers: kept && new RawJson(kept), error });
}

export type StepResults = Pick<Scope, 'outputs' | 'calls'>;

/** What a compensation or a poll's `until` reads: its own reply, before that is published. */
export function withOwnReply(
  { run, workflow }: Draft,
  name: string,
  { output, status, headers }: UnitResult,
): StepResults {
  return {
    outputs: new Map(run.outputs).set(name, new JsonNode(output)),
    calls: readsCalls(workflow)
      ? new Map(run.callResults).set(name, new JsonNode(callJson(workflow, { status, headers })))
      : run.callResults,
  };
}

export function setCallResult(draft: Draft, name: string, result: CallResult): void {
  if (!readsCalls(draft.workflow)) return;
  const json = callJson(draft.workflow, result);
  learnSecrets(draft, json, callPaths(draft.plan, name));
  record(draft, 'call_result', { name, json: share(draft, json) });
  setProvenance(draft, `calls.${name}`, combined([result]));
}
