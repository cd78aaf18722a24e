import { JsonNode } from '@interlock/json';
import type { ModelMessage, ModelRequest, Request } from '../request';
import type { Run } from '../run';
import type { Unit } from '../step';
import { type Text, writeJsonText, writeText } from './text';

type WithBody<R> = R extends unknown ? Omit<R, 'body'> & { readonly body: Text } : never;

export interface StoredMessage extends Omit<ModelMessage, 'content'> {
  readonly content: Text;
}

export type StoredCallRequest = WithBody<Exclude<Request, ModelRequest>>;

export interface StoredModelRequest extends Omit<ModelRequest, 'messages' | 'answerSchema'> {
  readonly messages: readonly StoredMessage[];
  readonly answerSchema?: Text;
}

/** A request as it is built and as history keeps it. */
export type StoredRequest = StoredCallRequest | StoredModelRequest;

export interface StoredUnit extends Omit<Unit, 'request' | 'item'> {
  readonly request: StoredRequest;
  readonly item?: Text;
}

export const writeMessages = (run: Run, messages: readonly StoredMessage[]): ModelMessage[] =>
  messages.map(({ role, content }) => ({ role, content: writeText(run, content) }));

export function writeRequest(run: Run, stored: StoredRequest): Request {
  if (stored.kind !== 'model') return { ...stored, body: writeJsonText(run, stored.body) };
  const { messages, answerSchema } = stored;
  return {
    ...stored,
    messages: writeMessages(run, messages),
    answerSchema: answerSchema === undefined ? undefined : writeJsonText(run, answerSchema),
  };
}

export const writeUnit = <U extends StoredUnit>(run: Run, stored: U): U & Unit => ({
  ...stored,
  request: writeRequest(run, stored.request),
  item: stored.item === undefined ? undefined : new JsonNode(writeJsonText(run, stored.item)),
});
