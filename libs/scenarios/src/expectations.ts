import { type Call, decisionOf, type Run } from '@interlock/interpreter';
import { canonical, indentJson, type JsonText } from '@interlock/json';
import { difference } from './difference';
import { callName, pathEntry, urlOf } from './names';
import { type Path, ScenarioError } from './problem';
import type { Expectations, ExpectedRequest } from './scenario';

const jsonLines = (json: JsonText | undefined): string[] =>
  json === undefined ? [] : indentJson(canonical(json)).split('\n');

function compare(
  what: string,
  path: Path,
  expected: readonly string[] | undefined,
  got: readonly string[],
): ScenarioError[] {
  const diff = expected && difference(expected, got);
  return diff ? [new ScenarioError('MISMATCH', `${what} differs`, ['expect', ...path], diff)] : [];
}

/** The properties of a run that are a single word, by their keys in `expect`. */
export const factsOf = (run: Run): Readonly<Record<string, string | number | undefined>> => ({
  status: run.status,
  state: run.stateName,
  reason: run.wait?.reason,
  rejected_by: run.rejection?.stage,
  error: run.error?.code,
  model_calls: run.usage.modelCalls,
});

function checkFacts(expect: Expectations, run: Run): ScenarioError[] {
  const failure = run.error ?? decisionOf(run)?.failure;
  return Object.entries(factsOf(run)).flatMap(([key, got = 'none']) => {
    const expected = expect[key as 'status' | 'model_calls'];
    if (expected === undefined || expected === got) return [];
    const why = key === 'status' && failure ? ` (${failure.code}: ${failure.message})` : '';
    const message = `${key} should be ${expected}, but is ${got}${why}`;
    return [new ScenarioError('MISMATCH', message, ['expect', key])];
  });
}

function checkPrompt(expected: ExpectedRequest, call: Call, path: Path): ScenarioError[] {
  const { request, step } = call;
  return (['prompt_has', 'prompt_lacks'] as const).flatMap((key) =>
    (expected[key] ?? []).flatMap((text, index) => {
      const at = ['expect', ...path, key, index];
      if (request.kind !== 'model') {
        return [new ScenarioError('MISMATCH', `this request of ${step} has no prompt`, at)];
      }
      const prompt = request.messages.map(({ content }) => content).join('\n');
      if (prompt.includes(text) === (key === 'prompt_has')) return [];
      const message = `the prompt of ${step} ${key === 'prompt_has' ? 'lacks' : 'has'} ${JSON.stringify(text)}`;
      return [new ScenarioError('MISMATCH', message, at, prompt.replace(/^/gm, '  '))];
    }),
  );
}

function checkRequests(name: string, list: ExpectedRequest[], calls: Call[]): ScenarioError[] {
  if (list.length !== calls.length) {
    const message = `${name} should make ${list.length} request(s), but made ${calls.length}`;
    return [new ScenarioError('MISMATCH', message, ['expect', 'requests', name])];
  }
  const unmatched = new Set(calls);
  return list.flatMap((expected, index) => {
    const path = ['requests', name, index];
    const call = calls.find(
      (each) => unmatched.has(each) && (expected.item ?? each.index) === each.index,
    );
    if (!call) {
      return [new ScenarioError('MISMATCH', `${name} made no such request`, ['expect', ...path])];
    }
    unmatched.delete(call);
    const { request } = call;
    const { url, body } = expected;
    const sent = request.kind === 'model' ? undefined : request.body;
    return [
      ...compare(`the url of ${name}`, [...path, 'url'], url ? [url] : undefined, [
        urlOf(request) ?? 'none',
      ]),
      ...compare(
        `the body of ${name}`,
        [...path, 'body'],
        body && jsonLines(body),
        jsonLines(sent),
      ),
      ...checkPrompt(expected, call, path),
    ];
  });
}

export function unmetExpectations(expect: Expectations, run: Run, calls: Call[]): ScenarioError[] {
  const { path, result, requests } = expect;
  return [
    ...checkFacts(expect, run),
    ...compare('the path', ['path'], path, [...run.trail].map(pathEntry)),
    ...compare('the result', ['result'], result && jsonLines(result), jsonLines(run.result)),
    ...Object.entries(requests).flatMap(([name, list]) =>
      checkRequests(
        name,
        list,
        calls.filter((call) => callName(call) === name),
      ),
    ),
  ];
}
