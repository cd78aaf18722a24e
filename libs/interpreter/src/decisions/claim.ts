import { record } from '../changes/record';
import type { Draft } from '../draft';
import { replaceTimer } from '../waits/replace-timer';
import { decisionOf } from '../waits/wait';

const CLAIM_MS = 3_600_000;

export function setClaim(draft: Draft, by: string): void {
  record(draft, 'claim', by);
  replaceTimer(draft, 'claim_expiry', draft.at + CLAIM_MS);
}

export function endClaim(draft: Draft): void {
  if (decisionOf(draft.run)?.claim === undefined) return;
  record(draft, 'claim', null);
  replaceTimer(draft, 'claim_expiry');
}
