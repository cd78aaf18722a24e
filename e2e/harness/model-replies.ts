const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

interface Variation {
  finish_reason?: string;
  /** `null` leaves it out. */
  usage?: object | null;
}

function chatReply(message: object, { finish_reason, usage = USAGE }: Variation) {
  const choices = [{ index: 0, message: { role: 'assistant', ...message }, finish_reason }];
  const head = { id: 'chatcmpl-1', object: 'chat.completion', created: 0, model: 'stand-in' };
  return { json: { ...head, choices, ...(usage && { usage }) } };
}

/** A stand-in's reply to `POST /chat/completions`. */
export const completion = (content: string, variation: Variation = {}) =>
  chatReply({ content }, { finish_reason: 'stop', ...variation });

export function toolCall(name: string, args: object | string = {}, variation: Variation = {}) {
  const text = typeof args === 'string' ? args : JSON.stringify(args);
  const tool_calls = [{ id: 'call-1', type: 'function', function: { name, arguments: text } }];
  return chatReply({ content: null, tool_calls }, { finish_reason: 'tool_calls', ...variation });
}
