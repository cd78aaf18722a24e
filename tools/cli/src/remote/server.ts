import type { RouteList } from '@interlock/api';
import {
  type Access,
  approver,
  type Identity,
  mintToken,
  OPERATOR,
  publishedAccess,
  publisherOf,
  requester,
  sender,
  senderAccess,
} from '@interlock/dev-identity';
import { EXIT, CommandError } from '../command-error';
import { Api } from './api';
import { findDataFolder } from './local-stack';

export interface RemoteOptions {
  readonly data?: string;
  readonly as?: string;
  readonly roles?: string[];
  readonly claims?: string[];
  readonly json?: boolean;
}

/** A token that the user gave, or the key of a dev stack, which can sign for anyone. */
type Credential = { readonly token: string } | { readonly tokenKey: string };

/** The server that a command talks to, and who it is there. */
export class RemoteServer {
  #access: Promise<Access> | undefined;

  constructor(
    private readonly url: string,
    private readonly credential: Credential,
    private readonly options: RemoteOptions,
  ) {}

  /** True on a dev stack when the user has not said who to be. */
  get choosesCaller(): boolean {
    return 'tokenKey' in this.credential && this.options.as === undefined;
  }

  /** The API as the user's token or `--as` name if there is one, and otherwise as `name`. `files` are those that it will apply. */
  async api(name = OPERATOR.sub, files: readonly { text: string }[] = []): Promise<Api> {
    if ('token' in this.credential) return new Api(this.url, this.credential.token);
    const usual = await this.#identityOf(this.options.as ?? name, this.credential.tokenKey, files);
    const { roles = usual.roles, claims = usual.claims } = this.options;
    return new Api(
      this.url,
      await mintToken(this.credential.tokenKey, { ...usual, roles, claims }),
    );
  }

  async #identityOf(
    sub: string,
    tokenKey: string,
    files: readonly { text: string }[],
  ): Promise<Identity> {
    const get = async <Reply>(target: string): Promise<Reply> =>
      new Api(this.url, await mintToken(tokenKey, OPERATOR)).get<Reply>(target);
    if (sub === OPERATOR.sub) return publisherOf(files, get);
    if (sub === 'sender') return sender(await senderAccess(get));
    if (sub.startsWith('approver')) {
      return { ...approver(0, await (this.#access ??= publishedAccess(get))), sub };
    }
    const { routes } = await get<RouteList>('/v1/routes');
    return { ...requester({ claims: routes.flatMap((route) => route.required_claims) }), sub };
  }
}

function givenUrl(): string | undefined {
  const text = process.env.INTERLOCK_URL?.trim();
  if (!text) return undefined;
  if (/^https?:\/\/[^@?#]+$/i.test(text) && URL.canParse(text)) return text.replace(/\/+$/, '');
  throw new CommandError(
    'INVALID_SETTING',
    'INTERLOCK_URL must be a URL such as https://interlock.example.com',
  );
}

function givenToken({ as, roles, claims }: RemoteOptions): string | undefined {
  const token = process.env.INTERLOCK_TOKEN?.trim();
  if (!token) return undefined;
  if (!/^[\w.~+/=-]+$/.test(token)) {
    throw new CommandError(
      'INVALID_SETTING',
      'INTERLOCK_TOKEN must hold the token alone, without "Bearer" or quotes',
    );
  }
  if (as ?? roles ?? claims) {
    const message = 'INTERLOCK_TOKEN says who you are; unset it to use --as, --roles or --claims';
    throw new CommandError('INVALID_OPTION', message, EXIT.usage);
  }
  return token;
}

export function findServer(options: RemoteOptions): RemoteServer {
  const [url, token] = [givenUrl(), givenToken(options)];
  if (url && token) return new RemoteServer(url, { token }, options);

  const folder = findDataFolder(options.data, 'dev.json');
  const local = folder.readStatus()?.url;
  // A token minted here goes to this stack and nowhere else.
  if (url && url.replace('//localhost:', '//127.0.0.1:') !== local) {
    throw new CommandError('UNAUTHENTICATED', `set INTERLOCK_TOKEN to a token that ${url} accepts`);
  }
  const credential = token ? { token } : folder.readKeys();
  if (local && credential) return new RemoteServer(local, credential, options);
  throw new CommandError(
    'NO_DEV_STACK',
    `no dev stack is running on ${folder.path}; start one with \`interlock dev\`, name its folder with --data, or set INTERLOCK_URL and INTERLOCK_TOKEN`,
    EXIT.unavailable,
  );
}
