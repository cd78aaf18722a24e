import type { Outcome } from '@interlock/interpreter';
import * as z from 'zod';
import { unreadable } from '../attempt';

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

type Finish = Extract<Outcome, { kind: 'completed' }>['finish'];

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

export function readCompletion(subject: string, body: Buffer): Outcome {
  let completion: z.infer<typeof ChatCompletion>;
  try {
    completion = ChatCompletion.parse(JSON.parse(utf8.decode(body)));
  } catch {
    return unreadable(subject, 'it is not a chat completion');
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
