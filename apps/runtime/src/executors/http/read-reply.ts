import type { Outcome } from '@interlock/interpreter';
import { checkJson, type JsonText, kindOf, objectOf, quote } from '@interlock/json';
import { codeOf, type Failed, failed, unreadable } from '../attempt';
import type { Reply } from './endpoint';

const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
const CHARSET = /;\s*charset="?([^\s";]+)/i;

const asText = (text: string): JsonText => objectOf([['text', quote(text)]]);

/** A 2xx as a step's output. */
export function readSuccess(subject: string, reply: Reply, maxDepth: number): Outcome {
  const type = String(reply.headers['content-type']);
  let text: string;
  try {
    text = new TextDecoder(CHARSET.exec(type)?.[1], { fatal: true }).decode(reply.body);
  } catch (error) {
    return unreadable(subject, `it is not text in its character set (${codeOf(error)})`);
  }

  const declared = text !== '' && JSON_TYPE.test(type);
  if (!declared && !/^\s*[[{]/.test(text)) return { kind: 'replied', body: asText(text) };
  const checked = checkJson(text, maxDepth);
  if (checked.ok) return { kind: 'replied', body: checked.json };
  if (checked.problem.code !== 'NOT_JSON') return unreadable(subject, checked.problem.message);
  // The parser's message quotes the reply, which may hold what the route redacts.
  return declared
    ? unreadable(subject, 'it says that it is JSON, but is not')
    : { kind: 'replied', body: asText(text) };
}

/** Any status but a 2xx. */
export function readFailure(subject: string, { status, headers, body }: Reply): Failed {
  if (status < 400) {
    const message = `${subject} answered with a redirect (${status}), which is never followed`;
    return failed('unusable', 'REDIRECTED', message);
  }
  const how = status === 429 ? 'not_sent' : status < 500 ? 'refused' : 'interrupted';
  const failure = failed(how, `HTTP_${status}`, `${subject} answered ${status}`);
  if (body.length > 0) failure.detail = detailOf(body.toString());
  const retryAfterMs = readRetryAfter(String(headers['retry-after']), Date.now());
  return retryAfterMs === undefined ? failure : { ...failure, retryAfterMs };
}

function detailOf(text: string): JsonText {
  const checked = checkJson(text);
  return checked.ok && kindOf(checked.json) === 'object' ? checked.json : asText(text);
}

/** The header holds seconds or a date. */
export function readRetryAfter(header: string, now: number): number | undefined {
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isFinite(ms) ? Math.max(0, Math.ceil(ms)) : undefined;
}
