import { randomBytes } from 'node:crypto';

/** Runs outlive the sandbox. With a counter, an old run could take a new one's webhook. */
export const partnerId = (kind: string): string => `${kind}-${randomBytes(4).toString('hex')}`;
