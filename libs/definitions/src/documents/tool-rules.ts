// What a capability or a corpus must satisfy by itself, beyond its shape.
import { PLACEHOLDER, placeholdersOf } from '@interlock/plan';
import { didYouMean, nearest, quoted } from '@interlock/text';
import type { Place, Problems } from '../problems';
import type { Document } from './document';
import { FIELD_PATH_HINT, fieldPathOf } from './field-paths';
import { refuseKeys } from './keys';
import { propertiesOf, requiredOf } from './schemas';
import type { CapabilityDocument, Invoke } from './tools';

export const effectOf = ({ effect, invoke }: CapabilityDocument): 'read' | 'idempotent' | 'write' =>
  effect ?? (invoke.method === 'GET' ? 'read' : 'write');

function urlProblem(url: string): string | undefined {
  if (!/^\/(?!\/)/.test(url)) {
    return 'must be a path that starts with one "/"; hosts belong in the settings';
  }
  const [path = '', ...query] = url.split('?');
  if (/[{}]/.test(query.join())) return 'may have a {name} only in its path';
  const literal = url.replace(PLACEHOLDER, 'x');
  const stray = /[^\w\-.~!$&'()*+,=:@/?%]|%(?![\da-f]{2})/iu.exec(literal);
  if (stray) return `cannot hold ${quoted(stray[0])}; escape it with %`;
  // Servers resolve these in different ways, so they could disguise a controlled endpoint.
  if (/\/(\.|%2e){1,2}(\/|$)|\/\/|%2f|%5c/i.test(path)) {
    return 'cannot hold ".", ".." or an empty segment, nor an escaped slash';
  }
  return undefined;
}

function checkInvoke(invoke: Invoke, place: Place, problems: Problems): void {
  const { service, url, rpc } = invoke;
  if (service === undefined) problems.error(place, 'MISSING_KEY', '"service" is required');
  if (rpc !== undefined) {
    refuseKeys(invoke, ['url', 'method'], 'is for HTTP, and "rpc" for gRPC', { place, problems });
    if (!/^\w+(\.\w+)*\/\w+$/.test(rpc)) {
      problems.error(place.at('rpc'), 'INVALID_VALUE', '"rpc" must be package.Service/Method');
    }
  } else if (url === undefined) {
    problems.error(place, 'MISSING_KEY', '"url" or "rpc" is required');
  } else {
    const problem = urlProblem(url);
    if (problem) problems.error(place.at('url'), 'INVALID_URL', `"url" ${problem}`);
  }
}

/** When `input_schema` lists properties no other field is sent, so no other can be meant. */
function checkFields({ content, place }: Document<'capability'>, problems: Problems): void {
  const fields = propertiesOf(content.input_schema);
  const expectField = (name: string, where: Place): void => {
    if (!fields || fields.includes(name)) return;
    const message = `${quoted(name)} is not among the properties of "input_schema", so it is never sent`;
    problems.error(where, 'UNKNOWN_FIELD', message + didYouMean(name, fields));
  };
  for (const name of placeholdersOf(content.invoke.url ?? '')) {
    expectField(name, place.at('invoke', 'url'));
  }
  requiredOf(content.input_schema).forEach((name, index) =>
    expectField(name, place.at('input_schema', 'required', index)),
  );
  content.controls?.trusted_inputs?.forEach((text, index) => {
    const where = place.at('controls', 'trusted_inputs', index);
    const [name] = fieldPathOf(text) ?? [];
    if (name !== undefined && name !== '*') expectField(name, where);
    else problems.error(where, 'INVALID_VALUE', `${quoted(text)} ${FIELD_PATH_HINT}`);
  });
}

/** A slip in a path would leave the value in plain view. */
function checkRedact({ content, place }: Document<'capability'>, problems: Problems): void {
  const fields = [content.input_schema, content.output_schema].flatMap(
    (schema) => propertiesOf(schema) ?? [],
  );
  content.redact?.forEach((text, index) => {
    const [name] = fieldPathOf(text) ?? [];
    const where = place.at('redact', index);
    if (name === undefined)
      problems.error(where, 'INVALID_VALUE', `${quoted(text)} ${FIELD_PATH_HINT}`);
    else if (name !== '*' && !fields.includes(name) && nearest(name, fields)) {
      const message = `the tool's schemas have no property ${quoted(name)}${didYouMean(name, fields)}`;
      problems.error(where, 'UNKNOWN_FIELD', message);
    }
  });
}

export function checkCapability(document: Document<'capability'>, problems: Problems): void {
  const { content, place } = document;
  const invoke = { place: place.at('invoke'), problems };
  if (content.kind === 'agent') {
    const reason = 'does not apply to a child route, whose own definitions say how it runs';
    refuseKeys(content.invoke, ['service', 'method', 'url', 'rpc'], reason, invoke);
    const keys = ['effect', 'timeout', 'retry', 'output_schema', 'reconcile', 'redact'] as const;
    refuseKeys(content, keys, reason, { place, problems });
    if (!content.invoke.route_id) {
      problems.error(invoke.place, 'MISSING_KEY', '"route_id" is required with "kind: agent"');
    }
  } else if (content.invoke.route_id) {
    refuseKeys(content.invoke, ['route_id'], 'needs "kind: agent"', invoke);
  } else {
    checkInvoke(content.invoke, invoke.place, problems);
    if (effectOf(content) === 'read') {
      const reason = 'does not apply to a read, whose outcome is never unknown';
      refuseKeys(content, ['reconcile'], reason, { place, problems });
    }
  }
  if (content.reconcile === content.capability) {
    const message = 'a tool cannot reconcile itself: that would send the write again';
    problems.error(place.at('reconcile'), 'INVALID_VALUE', message);
  }
  checkFields(document, problems);
  checkRedact(document, problems);
}

export function checkCorpus({ content, place }: Document<'corpus'>, problems: Problems): void {
  const { invoke } = content;
  if (!invoke) {
    return refuseKeys(content, ['timeout', 'retry'], 'needs "invoke"', { place, problems });
  }
  checkInvoke(invoke, place.at('invoke'), problems);
  if ((invoke.method ?? 'POST') !== 'POST') {
    problems.error(place.at('invoke', 'method'), 'INVALID_VALUE', 'a corpus is asked with POST');
  }
  if (placeholdersOf(invoke.url ?? '').some((name) => name !== 'collection')) {
    const message = "a corpus's url can take only {collection}";
    problems.error(place.at('invoke', 'url'), 'INVALID_URL', message);
  }
}
