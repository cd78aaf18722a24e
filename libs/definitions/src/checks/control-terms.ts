// A control that names a field which is never sent would protect nothing.
import { mistakeIn } from '@interlock/plan';
import { didYouMean, nearest, quoted } from '@interlock/text';
import type { Document } from '../documents/document';
import { FIELD_PATH_HINT, fieldPathOf } from '../documents/field-paths';
import type { Library } from '../documents/library';
import { howToSend, listedFieldsOf, sentFieldsOf } from '../documents/sent-fields';
import type { Place, Problems } from '../problems';
import { CHILD_OUTPUT } from './executor-rules';
import { NO_CALENDARS, parseExpression } from './parse-expression';
import { follow, shapeOf, typesOf } from './shapes';

function expectListed(
  name: string,
  { id, content }: Document<'capability'>,
  at: Place,
  problems: Problems,
): void {
  const fields = listedFieldsOf(content);
  if (fields.includes(name)) return;
  const fix = sentFieldsOf(content)
    ? howToSend(content, name)
    : `list its fields, as in "send: [${[...fields, name].join(', ')}]"`;
  const hint = nearest(name, fields) ? didYouMean(name, fields) : `; ${fix}`;
  problems.error(at, 'UNKNOWN_FIELD', `${quoted(id)} lists no field ${quoted(name)}${hint}`);
}

function checkRequire(
  source: string,
  tools: { readonly request: Document<'capability'>; readonly sent: Document<'capability'> },
  at: Place,
  problems: Problems,
): void {
  const expression = parseExpression(source);
  if (typeof expression === 'string') {
    return problems.error(at, 'INVALID_EXPRESSION', `this is not CEL: ${expression}`);
  }
  const mistake = mistakeIn(source);
  if (mistake) return problems.error(at, 'INVALID_EXPRESSION', mistake);
  if (expression.calendars.length > 0)
    return problems.error(at, 'INVALID_EXPRESSION', NO_CALENDARS);
  const { kind, output_schema: outputSchema } = tools.sent.content;
  const reply = kind === 'agent' ? CHILD_OUTPUT : shapeOf(outputSchema);
  for (const path of [...expression.reads, ...expression.tests]) {
    const [root = '', name] = path;
    if (root === 'sent' || root === 'request') {
      const tool = tools[root];
      if (name !== undefined && sentFieldsOf(tool.content)) expectListed(name, tool, at, problems);
    } else if (root === 'reply') {
      const { mismatch, shape } = follow(reply, path, 1);
      if (mismatch)
        problems.report(
          at,
          mismatch.certain ? 'error' : 'warning',
          'UNKNOWN_FIELD',
          mismatch.message,
        );
      const types = expression.path && typesOf(shape);
      if (types?.includes('boolean') === false) {
        const message = `${source} is of type ${types.join(' or ')}, but boolean is needed here`;
        problems.error(at, 'TYPE_MISMATCH', message);
      }
    } else {
      const message = `there is no ${quoted(root)} here, only sent, reply, request`;
      problems.error(at, 'UNKNOWN_VARIABLE', message);
    }
  }
}

export function checkControlTerms(
  owner: Document<'capability'>,
  library: Library,
  problems: Problems,
): void {
  const { controls } = owner.content;
  const place = owner.place.at('controls');
  controls?.trusted_inputs?.forEach((text, index) => {
    const at = place.at('trusted_inputs', index);
    const [name] = fieldPathOf(text) ?? [];
    if (name !== undefined && name !== '*') expectListed(name, owner, at, problems);
    else problems.error(at, 'INVALID_VALUE', `${quoted(text)} ${FIELD_PATH_HINT}`);
  });
  controls?.after?.forEach((entry, index) => {
    const at = place.at('after', index);
    if (typeof entry === 'string') return void library.follow('capability', entry, at);
    const earlier = library.follow('capability', entry.tool, at.at('tool'));
    if (!earlier) return;
    entry.match?.forEach((name, position) => {
      for (const tool of [owner, earlier])
        expectListed(name, tool, at.at('match', position), problems);
    });
    if (entry.require === undefined) return;
    checkRequire(entry.require, { request: owner, sent: earlier }, at.at('require'), problems);
  });
}
