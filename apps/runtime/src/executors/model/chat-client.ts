import type { ModelSettings } from '@interlock/settings';
import { OpenAI } from 'openai';
import type { Attempt, Failed } from '../attempt';
import type { Endpoint, Reply } from '../http/endpoint';

const PATH = '/chat/completions';

interface Passage {
  readonly attempt: Attempt;
  result?: Reply | Failed;
}

/**
 * The `openai` client, sending through our own pool. `fetch` would follow redirects, read a reply of
 * any size, hide whether the request left, and cost more than the rest of a step.
 */
export class ChatClient extends OpenAI {
  constructor(
    settings: ModelSettings,
    private readonly endpoint: Endpoint,
  ) {
    // Every option that the client would otherwise take from an OPENAI_* variable is given.
    super({
      baseURL: settings.url,
      apiKey: settings.api_key || 'none',
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: 'off',
      maxRetries: 0,
      timeout: settings.timeout,
    });
    // The constructor mixes OPENAI_CUSTOM_HEADERS into any that it is given, so these come after.
    this._options.defaultHeaders = {
      ...(!settings.api_key && { authorization: null }),
      'content-type': 'application/json',
      ...settings.headers,
    };
  }

  /** Sends one chat completion request, and gives the reply's bytes whatever its status. */
  async complete(body: string, attempt: Attempt): Promise<Reply | Failed> {
    // A gateway that honours the key would answer a repair call with the answer being repaired.
    const { 'idempotency-key': key, ...trace } = attempt.headers;
    const passage: Passage = { attempt };
    await this.post(PATH, {
      body,
      headers: { 'content-type': 'application/json', ...trace },
      fetchOptions: { passage } as object,
    }).asResponse();
    if (!passage.result) throw new Error('the client sent nothing');
    return passage.result;
  }

  override async fetchWithTimeout(
    _url: unknown,
    init: RequestInit | undefined,
    timeoutMs: number,
  ): Promise<Response> {
    const { passage, headers, body } = init as { passage: Passage; headers: Headers; body: string };
    passage.result = await this.endpoint.exchange(
      { method: 'POST', path: PATH, headers: Object.fromEntries(headers), body, timeoutMs },
      passage.attempt,
    );
    return HANDLED;
  }
}

const HANDLED = new Response(null);
