import type { HttpRequest, Outcome } from '@interlock/interpreter';
import type { LimitSettings, ServiceSettings } from '@interlock/settings';
import type { Attempt } from '../attempt';
import type { SpanDescription } from '../call-span';
import { Credentials } from '../credentials';
import type { CallExecutor } from '../executor';
import { Semaphore } from '../semaphore';
import { HttpEndpoint, succeeded } from './endpoint';
import { readFailure, readSuccess } from './read-reply';

/** A domain service that speaks HTTP. */
export class HttpService implements CallExecutor<HttpRequest> {
  readonly concurrency: Semaphore;
  private readonly subject: string;
  private readonly endpoint: HttpEndpoint;
  private readonly headers: Record<string, string>;
  private readonly credentials: Credentials;

  constructor(
    name: string,
    settings: ServiceSettings,
    private readonly limits: LimitSettings,
  ) {
    this.concurrency = new Semaphore(settings.concurrency);
    this.subject = `service "${name}"`;
    this.endpoint = new HttpEndpoint(this.subject, settings.url, limits.reply_size);
    this.credentials = new Credentials(settings.headers);
    this.headers = {
      accept: 'application/json, */*;q=0.5',
      'user-agent': 'interlock',
      ...Object.fromEntries(new Headers(settings.headers)),
    };
  }

  describe({ method, tool, service }: HttpRequest): SpanDescription {
    return {
      name: `${method} ${tool}`,
      attributes: {
        'http.request.method': method,
        'interlock.service': service,
        'interlock.tool': tool,
        ...this.endpoint.attributes,
      },
    };
  }

  async perform(request: HttpRequest, attempt: Attempt): Promise<Outcome> {
    const { method, path, timeoutMs } = request;
    const body = method === 'GET' ? undefined : request.body;
    const headers = Object.assign({}, this.headers, attempt.headers);
    if (body) headers['content-type'] ??= 'application/json';

    const reply = await this.endpoint.exchange({ method, path, headers, body, timeoutMs }, attempt);
    if (reply.kind === 'failed') return reply;
    return succeeded(reply.status)
      ? Object.assign(readSuccess(this.subject, reply, this.limits.nesting), {
          status: reply.status,
        })
      : this.credentials.hideInDetail(readFailure(this.subject, reply));
  }

  close(): Promise<void> {
    return this.endpoint.close();
  }
}
