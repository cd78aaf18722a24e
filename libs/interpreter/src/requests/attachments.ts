// The files that go with a prompt. The types and limits are those of OpenAI's chat API.
import { createHash } from 'node:crypto';
import {
  fieldsOf,
  fileOf,
  type FileValue,
  itemsOf,
  type JsonNode,
  type JsonText,
  kindOf,
  textOf,
} from '@interlock/json';
import { evaluate, memoize } from '@interlock/plan';
import { isRedactedFile } from '../data/files';
import type { AttachedFile, ModelRequest } from '../request';
import type { Run } from '../run';
import { StepError } from '../step-error';
import type { RequestContext } from './request-context';

const TYPES = ['image/png', 'image/jpeg', 'image/webp', 'image/gif', 'application/pdf'];
const MAX_FILE_MB = 20;
const MAX_TOTAL_MB = 50;
const MAX_FILES = 500;

interface Attachment {
  readonly url: string;
  readonly shown: AttachedFile;
}

const refusal = (step: string, what: string, why: string): StepError =>
  new StepError('INVALID_ATTACHMENT', `${step} cannot attach ${what}: ${why}`);

function problemOf(run: Run, file: FileValue): string | undefined {
  const { type, size } = file;
  if (isRedactedFile(run, file)) return 'it is redacted, and so is never sent to a model';
  if (!TYPES.includes(type)) return `it is ${type}, and a model takes only ${TYPES.join(', ')}`;
  if (size === 0) return 'it is empty';
  return size > MAX_FILE_MB * 1e6
    ? `it has ${size} bytes, and the limit is ${MAX_FILE_MB} MB`
    : undefined;
}

function read(run: Run, json: JsonText, step: string, what: string): Attachment {
  // A tool's reply holds its file under `file`.
  const value = fieldsOf(json).get('file') ?? json;
  const url = kindOf(value) === 'string' ? textOf(value) : '';
  const file = fileOf(url);
  if (!file) {
    const found = url ? 'other text' : `of type ${kindOf(value)}`;
    throw refusal(step, what, `a file is a data: URL in base64, and this is ${found}`);
  }
  const problem = problemOf(run, file);
  if (problem) throw refusal(step, what, problem);
  const sha256 = createHash('sha256').update(file.base64, 'base64').digest('hex');
  return { url, shown: { type: file.type, bytes: file.size, sha256 } };
}

/** By the value of an expression. A file that every item of a `for_each` attaches is read once. */
const alreadyRead = memoize<RequestContext, Map<JsonText, Attachment[]>>(() => new Map());

export function attachmentsOf(
  context: RequestContext,
  step: string,
  expressions: readonly string[],
  item?: JsonNode,
): Pick<ModelRequest, 'attachments' | 'attached'> {
  const { run } = context.draft;
  const known = alreadyRead(context);
  const files = expressions.flatMap((source) => {
    const json = evaluate(source, { ...context.scope, item });
    const found =
      known.get(json) ??
      (kindOf(json) === 'array'
        ? itemsOf(json).map((each, at) => read(run, each, step, `item ${at} of \`${source}\``))
        : [read(run, json, step, `\`${source}\``)]);
    known.set(json, found);
    return found;
  });
  const bytes = files.reduce((sum, { shown }) => sum + shown.bytes, 0);
  if (files.length > MAX_FILES || bytes > MAX_TOTAL_MB * 1e6) {
    const why = `one call takes at most ${MAX_FILES} files and ${MAX_TOTAL_MB} MB`;
    throw refusal(step, `${files.length} files of ${bytes} bytes in all`, why);
  }
  if (files.length === 0) return {};
  return { attachments: files.map(({ url }) => url), attached: files.map(({ shown }) => shown) };
}
