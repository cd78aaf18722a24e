// What a capability must declare about its request. A published one may be older than these rules,
// so they apply only when it, or a route that calls it, is applied again.
import { placeholdersOf } from '@interlock/plan';
import { didYouMean, nearest, quoted } from '@interlock/text';
import type { Document } from '../documents/document';
import { FIELD_PATH_HINT, fieldPathOf } from '../documents/field-paths';
import type { Library } from '../documents/library';
import { allowedOf, everRequiredOf, propertiesOf, requiredOf } from '../documents/schemas';
import { howToSend, listedFieldsOf, sentFieldsOf } from '../documents/sent-fields';
import type { Place, Problems } from '../problems';
import { checkControlTerms } from './control-terms';
import { checkRetry } from './retries';

function checkSend({ id, content, place }: Document<'capability'>, problems: Problems): void {
  const { send, kind, invoke, input_schema: schema } = content;
  const hasBody = kind !== 'agent' && invoke.method !== 'GET';
  if (hasBody && !send && !propertiesOf(schema)) {
    const known = new Set([...placeholdersOf(invoke.url ?? ''), ...everRequiredOf(schema)]);
    const line = `send: [${[...known, '<field>'].join(', ')}]`;
    const message = `${quoted(id)} does not say what it is sent; write "${line}", or list the properties of its "input_schema", or write "send: all" for the whole goal and the notes`;
    problems.error(place, 'BODY_NOT_STATED', message);
  }
  const allowed = allowedOf(schema);
  if (send === 'all' && (!hasBody || allowed?.includes('notes') === false)) {
    const reason = hasBody
      ? 'its "input_schema" refuses other fields'
      : `${kind === 'agent' ? 'a child route' : 'a GET'} gets only the fields that are named`;
    const message = `"send: all" cannot stand here, since ${reason}; write "send: [<field>]"`;
    problems.error(place.at('send'), 'INVALID_VALUE', message);
  }
  if (!Array.isArray(send)) return;
  send.forEach((name, index) => {
    const at = place.at('send', index);
    if (allowed?.includes(name) === false) {
      const message = `"input_schema" refuses the field ${quoted(name)}${didYouMean(name, allowed)}`;
      problems.error(at, 'UNKNOWN_FIELD', message);
    } else if (name === '*') {
      problems.error(at, 'INVALID_VALUE', '"send" lists names; for every field write "send: all"');
    }
  });
}

/**
 * When a capability lists its fields, no other is sent. So the URL and the schema may need only
 * listed fields.
 */
function checkNeededFields({ content, place }: Document<'capability'>, problems: Problems): void {
  const fields = sentFieldsOf(content);
  const { invoke, input_schema: schema, send } = content;
  const expectField = (name: string, where: Place): void => {
    if (!fields || fields.includes(name)) return;
    const list = send ? 'in "send"' : 'among the properties of "input_schema"';
    const hint = nearest(name, fields) ? didYouMean(name, fields) : `; ${howToSend(content, name)}`;
    problems.error(
      where,
      'UNKNOWN_FIELD',
      `${quoted(name)} is not ${list}, so it is never sent${hint}`,
    );
  };
  for (const name of placeholdersOf(invoke.url ?? '')) expectField(name, place.at('invoke', 'url'));
  // A list may leave out the fields of an alternative that it never uses.
  (send ? requiredOf(schema) : everRequiredOf(schema)).forEach((name, index) =>
    expectField(name, place.at('input_schema', 'required', index)),
  );
}

/** A typo in a `redact` path would leave the value unredacted. */
function checkRedact({ content, place }: Document<'capability'>, problems: Problems): void {
  const fields = [...listedFieldsOf(content), ...(propertiesOf(content.output_schema) ?? [])];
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

/** The `reconcile` tool is asked with fields of the call's own body, and has no other source. */
function checkReconcile(
  { id, content, place }: Document<'capability'>,
  library: Library,
  problems: Problems,
): void {
  const asked = library.get('capability', content.reconcile ?? '');
  const fields = sentFieldsOf(content);
  if (!asked || !fields) return;
  const { invoke, input_schema: schema } = asked.content;
  for (const name of new Set([...placeholdersOf(invoke.url ?? ''), ...requiredOf(schema)])) {
    if (fields.includes(name)) continue;
    const message = `${quoted(asked.id)} needs the field ${quoted(name)}, but ${quoted(id)} is not sent it; ${howToSend(content, name)}`;
    problems.error(place.at('reconcile'), 'MISSING_FIELD', message);
  }
}

export function checkRequest(
  capability: Document<'capability'>,
  library: Library,
  problems: Problems,
): void {
  checkSend(capability, problems);
  checkNeededFields(capability, problems);
  checkRedact(capability, problems);
  checkReconcile(capability, library, problems);
  checkRetry(capability.content.retry, capability.place, problems);
  checkControlTerms(capability, library, problems);
}
