import { TextDecoder } from 'node:util';
import type { Outcome } from '@interlock/interpreter';
import * as z from 'zod';
import { type Failed, unreadable } from '../attempt';
import type { HttpReply } from '../http/endpoint';

const Choice = z.object({
  finish_reason: z.string().nullish(),
  message: z
    .object({
      content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
      refusal: z.string().nullish(),
      tool_calls: z
        .array(z.object({ function: z.object({ name: z.string(), arguments: z.string() }) }))
        .nullish(),
    })
    .nullish(),
});

const ChatCompletion = z.object({
  choices: z.tuple([Choice], z.unknown()),
  // A server that counts nothing often says 0, and no prompt is that short.
  usage: z
    .object({ prompt_tokens: z.int().positive(), completion_tokens: z.int().nonnegative() })
    .optional()
    .catch(undefined),
});

/** A gateway that has sent its 200 before the model fails can only say so in the body. */
interface InnerError {
  readonly kind: 'error';
  readonly error: unknown;
}

type Completed = Extract<Outcome, { kind: 'completed' }>;
type Finish = Completed['finish'];

/** Compatible servers have their own words for a whole answer, and for one that was cut short. */
const FINISHES = new Map<string, Finish>([
  ['stop', 'stop'],
  ['tool_calls', 'stop'],
  ['function_call', 'stop'],
  ['eos', 'stop'],
  ['eos_token', 'stop'],
  ['end_turn', 'stop'],
  ['stop_sequence', 'stop'],
  ['content_filter', 'content_filter'],
]);

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Some servers send an empty `error` beside every answer. */
function errorIn(value: unknown): unknown {
  const { error } = Object(value) as { error?: unknown };
  return error && (typeof error !== 'object' || Object.values(error).some(Boolean))
    ? error
    : undefined;
}

export function readCompletion(
  subject: string,
  { status, body }: Pick<HttpReply, 'status' | 'body'>,
): Completed | InnerError | Failed {
  let completion: z.infer<typeof ChatCompletion>;
  try {
    const json = JSON.parse(utf8.decode(body)) as { choices?: unknown[] };
    const error = errorIn(json) ?? errorIn(json.choices?.[0]);
    if (error) return { kind: 'error', error };
    completion = ChatCompletion.parse(json);
  } catch {
    return { ...unreadable(subject, 'it is not a chat completion'), status };
  }
  const [{ finish_reason: reason, message }] = completion.choices;
  const { content, refusal, tool_calls: toolCalls } = message ?? {};
  const { usage } = completion;
  const text = Array.isArray(content) ? content.map((part) => part.text).join('') : content;
  return {
    kind: 'completed',
    text: refusal || (text ?? ''),
    // An unknown reason, such as `error` or `abort`, is no promise that the answer is whole.
    finish: refusal ? 'refusal' : (FINISHES.get(reason || 'stop') ?? 'length'),
    ...(toolCalls?.length ? { toolCalls: toolCalls.map((call) => call.function) } : {}),
    ...(usage && { tokens: { input: usage.prompt_tokens, output: usage.completion_tokens } }),
  };
}
