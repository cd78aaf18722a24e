import { checkJson, type JsonText } from '@interlock/json';
import type { ProblemCode } from '@interlock/api';
import { ServiceError } from '@interlock/service';
import type { LimitSettings } from '@interlock/settings';

/** A limit in bytes, with the text that describes it in an error. */
export interface SizeLimit {
  readonly bytes: number;
  readonly description: string;
}

/** Room for the fields around a goal or arguments, of which a comment is the longest. */
const ENVELOPE_BYTES = 128 * 1024;

function formatSize(bytes: number): string {
  if (bytes % 2 ** 20 === 0) return `${bytes / 2 ** 20} MiB`;
  return bytes % 1024 === 0 ? `${bytes / 1024} KiB` : `${bytes} bytes`;
}

const limitOf = (bytes: number, source: string): SizeLimit => ({
  bytes,
  description: `${formatSize(bytes)} (${source})`,
});

const withEnvelope = (limit: SizeLimit): SizeLimit => ({
  ...limit,
  bytes: limit.bytes + ENVELOPE_BYTES,
});

export const goalLimit = (limits: LimitSettings): SizeLimit =>
  limitOf(limits.goal_size, 'limits.goal_size');

export const goalRequestLimit = (limits: LimitSettings): SizeLimit =>
  withEnvelope(goalLimit(limits));

export const signalLimit = (limits: LimitSettings): SizeLimit =>
  limitOf(limits.signal_size, 'limits.signal_size');

export const signalRequestLimit = (limits: LimitSettings): SizeLimit =>
  withEnvelope(signalLimit(limits));

export const definitionLimit = (limits: LimitSettings): SizeLimit =>
  limitOf(limits.definition_size, 'limits.definition_size');

export const bundleLimit = (limits: LimitSettings): SizeLimit =>
  limitOf(4 * limits.definition_size, 'four times limits.definition_size');

export const PLAIN_REQUEST_LIMIT = limitOf(ENVELOPE_BYTES, 'this call takes no data');

export const tooLarge = (what: string, limit: SizeLimit): ServiceError =>
  new ServiceError('TOO_LARGE', `${what} is larger than the limit of ${limit.description}.`);

export function withinSize(what: string, text: string, limit: SizeLimit): void {
  if (Buffer.byteLength(text) > limit.bytes) throw tooLarge(what, limit);
}

interface JsonSource {
  readonly what: string;
  /** The code for text that is not JSON. */
  readonly code: ProblemCode;
  /** How many levels of the text lie around users' data, and so do not count as its nesting. */
  readonly envelope: number;
}

/** Checks JSON text from a caller. The scan stops at the first level that is nested too deeply. */
export function admitJson(text: string, source: JsonSource, { nesting }: LimitSettings): JsonText {
  const checked = checkJson(text, nesting + source.envelope);
  if (checked.ok) return checked.json;
  if (checked.problem.code === 'TOO_DEEP') {
    const message = `${source.what} nests deeper than the limit of ${nesting} levels (limits.nesting).`;
    throw new ServiceError('TOO_LARGE', message);
  }
  throw new ServiceError(source.code, `${source.what} cannot be read: ${checked.problem.message}.`);
}
