import { hash, randomUUID } from 'node:crypto';
import type { RunEvent } from '@interlock/interpreter';
import { type EventParts, splitEvent } from './event-parts';

/**
 * An event in its chain. The hash covers the payload only through its salted digest, so the payload
 * and salt can be removed, leaving a chain that verifies and a digest that confirms no guess.
 */
export interface Link extends EventParts {
  readonly seq: number;
  readonly salt: string | undefined;
  /** Absent when the event never had a payload. */
  readonly digest: string | undefined;
  readonly hash: string;
}

/** What the first event follows. It binds a history to one run and one plan. */
export const chainStart = (runId: string, planDigest: string): string =>
  hash('sha256', `${runId}\n${planDigest}`);

export const payloadDigest = (salt: string, payload: string): string =>
  hash('sha256', `${salt}\n${payload}`);

export const linkHash = (previous: string, link: Pick<Link, 'seq' | 'digest' | 'facts'>): string =>
  hash('sha256', `${previous}\n${link.seq}\n${link.digest ?? ''}\n${link.facts}`);

export function linkEvent(previous: string, seq: number, event: RunEvent): Link {
  const { facts, payload } = splitEvent(event);
  const salt = payload && randomUUID();
  const digest = salt && payloadDigest(salt, payload);
  return { seq, facts, payload, salt, digest, hash: linkHash(previous, { seq, digest, facts }) };
}

export const isErased = (link: Link): boolean =>
  link.digest !== undefined && link.payload === undefined;

/** Says why a link cannot follow the event whose hash is `previous`, if it cannot. */
export function linkProblem(previous: string, seq: number, link: Link): string | undefined {
  if (link.seq !== seq) return `event ${seq} should come next, not event ${link.seq}`;
  if (link.payload !== undefined && payloadDigest(link.salt ?? '', link.payload) !== link.digest) {
    return `the data of event ${seq} does not match its digest`;
  }
  if (linkHash(previous, link) !== link.hash) return `event ${seq} does not match its hash`;
  return undefined;
}
