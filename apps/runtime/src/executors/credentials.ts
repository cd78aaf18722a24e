import { type JsonText, quote, replaceScalars } from '@interlock/json';
import type { Failed } from './attempt';

export const HIDDEN = '[credential]';

const CREDENTIAL_HEADER = /auth|key|token|secret|password|credential|cookie|signature/i;
const WORD = /[\w*+/=~-]+(?:\.+[\w*+/=~-]+)*/g;

/** This many characters from the start or end of a credential count as a leak. */
const PART = 8;

const escaped = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');

/** What the settings send to prove who we are. A server may quote it back in a failure. */
export class Credentials {
  private readonly whole: RegExp[];
  private readonly parts: string[];

  constructor(headers: Readonly<Record<string, string>> = {}, apiKey = '') {
    const secrets = Object.entries(headers)
      .filter(([name]) => CREDENTIAL_HEADER.test(name))
      .map(([, value]) => value.trim().replace(/^[A-Za-z]+ +/, ''))
      .concat(apiKey)
      .filter((secret) => secret !== '')
      .flatMap((secret) => [secret, encodeURIComponent(secret)]);
    // A short one, such as the key "x" of a local server, is hidden only where it stands alone.
    this.whole = secrets.map((secret) =>
      secret.length < PART
        ? new RegExp(`(?<!\\w)${escaped(secret)}(?!\\w)`, 'g')
        : new RegExp(escaped(secret), 'g'),
    );
    this.parts = secrets
      .filter((secret) => secret.length > PART)
      .flatMap((secret) => [secret.slice(0, PART), secret.slice(-PART)]);
  }

  hideInText(text: string): string {
    const pieces = this.whole.reduce((all, secret) => all.flatMap((p) => p.split(secret)), [text]);
    return pieces
      .join(HIDDEN)
      .replace(WORD, (word) => (this.parts.some((part) => word.includes(part)) ? HIDDEN : word));
  }

  hideInDetail(failure: Failed): Failed {
    if (!failure.detail || this.whole.length === 0) return failure;
    return { ...failure, detail: replaceTexts(failure.detail, (text) => this.hideInText(text)) };
  }
}

export const replaceTexts = (json: JsonText, change: (text: string) => string): JsonText =>
  replaceScalars(json, (text) => {
    const changed = change(text);
    return changed === text ? undefined : quote(changed);
  });
