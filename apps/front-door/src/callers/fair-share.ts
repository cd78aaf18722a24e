/** Who asks for more, with what they and their neighbours hold. */
export interface Claim {
  readonly caller: number;
  readonly namespace: number;
  /** How many namespaces hold something, and how many callers in this one. The asker counts in both. */
  readonly namespaces: number;
  readonly callers: number;
  readonly isUrgent: boolean;
  /** Whether a caller who holds more will give up as much as the asker takes. */
  displaces(): boolean;
}

// The reserve is open to a request in these parts, which add up to all of it.
const FOR_ANY_CALLER = 0.4;
const FOR_SMALL_NAMESPACES = 0.3;
const FOR_URGENT_REQUESTS = 0.3;

/**
 * Shares out one limit. Anyone may use it up to its reserve. The reserve is for those who hold less
 * than the others, and its end is for urgent requests.
 */
export class FairShare {
  total = 0;
  private readonly reserve: number;
  private readonly common: number;

  constructor(limit: number, reservedPart: number) {
    this.reserve = Math.floor(limit * reservedPart);
    this.common = limit - this.reserve;
  }

  hasCommonRoom(amount: number): boolean {
    return this.total + amount <= this.common;
  }

  /** So much of the reserve is in use that those who hold the most should give something back. */
  get isCrowded(): boolean {
    return this.total > this.common + (this.reserve * FOR_ANY_CALLER) / 4;
  }

  hasReserveFor(amount: number, claim: Claim): boolean {
    const namespaceShare = this.common / claim.namespaces;
    const part =
      FOR_ANY_CALLER +
      (claim.namespace + amount <= namespaceShare ? FOR_SMALL_NAMESPACES : 0) +
      (claim.isUrgent ? FOR_URGENT_REQUESTS : 0);
    const room = Math.ceil(this.reserve * Math.min(part, 1));
    const free = this.common + room - this.total;
    if (amount > free) return false;
    // Each caller leaves as much as it holds, so the reserve shrinks but does not run out.
    if (claim.caller < free) return true;
    const isWithinShare = claim.caller + amount <= namespaceShare / claim.callers;
    return free > room / 2 && (isWithinShare || claim.displaces());
  }
}
