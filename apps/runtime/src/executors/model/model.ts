import type { ModelRequest, Outcome } from '@interlock/interpreter';
import type { LimitSettings, ModelSettings } from '@interlock/settings';
import { LRUCache } from 'lru-cache';
import type { Attempt, Failed } from '../attempt';
import type { SpanDescription } from '../call-span';
import type { Executor } from '../executor';
import { Endpoint, type Reply, succeeded } from '../http/endpoint';
import { readFailure } from '../http/read-reply';
import { Lane } from '../lane';
import { ChatClient } from './chat-client';
import { chatRequest } from './chat-request';
import { readCompletion } from './read-completion';

const FILTERED = /"code":"(content_filter|content_policy_violation|invalid_prompt)"/;
const ABOUT_THE_FORMAT = /response_format|json_schema|json_object/;

/** A server of chat completions. */
export class Model implements Executor<ModelRequest> {
  readonly lane: Lane;
  private readonly subject: string;
  private readonly endpoint: Endpoint;
  private readonly client: ChatClient;
  /** Models and schemas for which the server has refused `response_format`. */
  private readonly refusedFormats = new LRUCache<string, true>({ max: 1000 });

  constructor(
    name: string,
    private readonly settings: ModelSettings,
    limits: LimitSettings,
  ) {
    this.lane = new Lane(settings.concurrency);
    this.subject = `model "${name}"`;
    this.endpoint = new Endpoint(this.subject, settings.url, limits.reply_size);
    this.client = new ChatClient(settings, this.endpoint);
  }

  describe(request: ModelRequest): SpanDescription {
    const model = request.name ?? this.settings.name;
    return {
      name: `chat ${model}`,
      attributes: {
        'gen_ai.operation.name': 'chat',
        'gen_ai.provider.name': 'openai',
        'gen_ai.request.model': model,
        'gen_ai.request.temperature': request.temperature,
        'gen_ai.request.max_tokens': request.maxOutputTokens,
        'gen_ai.output.type': request.answerSchema ? 'json' : 'text',
        'interlock.model': request.provider,
        ...this.endpoint.attributes,
      },
    };
  }

  async perform(request: ModelRequest, attempt: Attempt): Promise<Outcome> {
    const formatKey = request.answerSchema && `${request.name} ${request.answerSchema}`;
    const refused = formatKey !== undefined && this.refusedFormats.has(formatKey);
    const format = refused ? 'prompt' : this.settings.structured_output;

    const reply = await this.client.complete(chatRequest(request, this.settings, format), attempt);
    if (reply.kind === 'failed') return reply;
    if (succeeded(reply.status)) return readCompletion(this.subject, reply.body);

    const failure = this.readFailure(reply);
    if (formatKey && format !== 'prompt' && ABOUT_THE_FORMAT.test(failure.detail ?? '')) {
      // The retry, an attempt of its own in the history, asks for the schema in words.
      this.refusedFormats.set(formatKey, true);
      return { ...failure, how: 'not_sent' };
    }
    return failure;
  }

  close(): Promise<void> {
    return this.endpoint.close();
  }

  private readFailure(reply: Reply): Failed {
    const failure = readFailure(this.subject, reply);
    if (failure.how === 'refused' && FILTERED.test(failure.detail ?? '')) {
      const message = `${this.subject} refused the prompt under its content filter`;
      return { ...failure, code: 'MODEL_FILTERED', message };
    }
    // These replies quote the key that was refused.
    if (reply.status === 401 || reply.status === 403) delete failure.detail;
    return failure;
  }
}
