import { ServiceError, SETTINGS } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import type { DoorSettings } from '../door-settings';
import { type Claim, FairShare } from './fair-share';

/** Whom a request is counted for. */
export interface Requester {
  readonly namespace: string;
  readonly caller: { readonly sub: string };
}

/** One open request's share of a replica. */
export interface Reservation {
  /** Counts input that the request keeps in memory until it is answered. */
  addBytes(bytes: number): void;
  /** The request only waits now, and its caller can ask again. `end` is called if others need the room. */
  readonly onCrowdedOut: (end: () => void) => void;
  /** For a request that was taken to be urgent until it had been read. Throws if there is no room for it. */
  loseUrgency(): void;
  release(): void;
}

/** A request this small ignores `buffer_size`, so that many large goals cannot block an approval. */
const SMALL_BYTES = 8192;

const RESERVED_REQUESTS = 0.1;
/** With the default limits, this leaves room for another caller's largest goal. */
const RESERVED_BYTES = 0.2;

type Resource = 'requests' | 'bytes';

/** A caller's urgent requests are counted apart, so that its own streams cannot keep out its cancel. */
class CallerUsage {
  requests = 0;
  bytes = 0;
  /** Ends those of its requests that only wait. */
  waits?: Set<() => void>;
}

class NamespaceUsage {
  requests = 0;
  bytes = 0;
  readonly callers = new Map<string, CallerUsage>();
}

const keyOf = ({ caller }: Requester, isUrgent: boolean): string =>
  (isUrgent ? '!' : ' ') + caller.sub;

const REFUSALS: Record<Resource, string> = {
  requests: 'This replica holds too many open requests (front_door.open_requests).',
  bytes: 'This replica holds too much input (front_door.buffer_size).',
};

export const overloaded = (resource: Resource): ServiceError =>
  new ServiceError('OVERLOADED', REFUSALS[resource]);

/** The one with the most requests, if it has more than `requests`. */
function busiest<Usage extends { requests: number }>(
  all: Iterable<Usage>,
  requests: number,
  isEligible: (usage: Usage) => unknown,
): Usage | undefined {
  let most: Usage | undefined;
  for (const usage of all) {
    if (usage.requests > (most?.requests ?? requests) && isEligible(usage)) most = usage;
  }
  return most;
}

const hasWaits = ({ waits }: CallerUsage): boolean => Boolean(waits?.size);

/**
 * Limits the open requests and their bytes, so that excess load is refused instead of queued. Both are
 * shared equally between namespaces, and within each between its callers.
 */
@Injectable()
export class Capacity {
  private readonly shares: Record<Resource, FairShare>;
  private readonly namespaces = new Map<string, NamespaceUsage>();

  constructor(@Inject(SETTINGS) { front_door }: Pick<DoorSettings, 'front_door'>) {
    this.shares = {
      requests: new FairShare(front_door.open_requests, RESERVED_REQUESTS),
      bytes: new FairShare(front_door.buffer_size, RESERVED_BYTES),
    };
  }

  requireRoom(requester: Requester, isUrgent = false): void {
    this.require('requests', 1, requester, isUrgent);
  }

  /** The caller must release the reservation, exactly once. */
  reserve(requester: Requester, isUrgent = false): Reservation {
    this.requireRoom(requester, isUrgent);
    let own = this.count(requester, isUrgent, 1, 0);
    this.crowdOut(requester, isUrgent);
    let held = 0;
    let endWait: (() => void) | undefined;
    return {
      addBytes: (bytes) => {
        // The only request with input always fits, because sending it again could not help.
        const isExempt = this.shares.bytes.total === held || held + bytes <= SMALL_BYTES;
        if (!isExempt) this.require('bytes', bytes, requester, isUrgent, held);
        held += bytes;
        this.count(requester, isUrgent, 0, bytes);
      },
      onCrowdedOut: (end) => void (own.waits ??= new Set()).add((endWait = end)),
      loseUrgency: () => {
        this.count(requester, isUrgent, -1, -held);
        try {
          this.requireRoom(requester);
          const isExempt = this.shares.bytes.total === 0 || held <= SMALL_BYTES;
          if (!isExempt) this.require('bytes', held, requester, false);
          isUrgent = false;
        } finally {
          own = this.count(requester, isUrgent, 1, held);
        }
      },
      release: () => {
        if (endWait) own.waits?.delete(endWait);
        this.count(requester, isUrgent, -1, -held);
      },
    };
  }

  /** `held` is what the request has already. It does not count against its own caller. */
  private require(
    resource: Resource,
    amount: number,
    requester: Requester,
    isUrgent: boolean,
    held = 0,
  ): void {
    const share = this.shares[resource];
    if (share.hasCommonRoom(amount)) return;
    const namespace = this.namespaces.get(requester.namespace);
    const caller = namespace?.callers.get(keyOf(requester, isUrgent));
    const claim: Claim = {
      caller: (caller?.[resource] ?? 0) - held,
      namespace: (namespace?.[resource] ?? 0) - held,
      namespaces: this.namespaces.size + (namespace ? 0 : 1),
      callers: (namespace?.callers.size ?? 0) + (caller ? 0 : 1),
      isUrgent,
      displaces: () =>
        resource === 'requests' && this.busierCaller(requester, isUrgent, 1) !== undefined,
    };
    if (!share.hasReserveFor(amount, claim)) throw overloaded(resource);
  }

  /**
   * The busiest caller with a wait to end, in a busier namespace if there is one. It must hold more than
   * the requester would with `more` requests.
   */
  private busierCaller(requester: Requester, isUrgent: boolean, more = 0): CallerUsage | undefined {
    const namespace = this.namespaces.get(requester.namespace) ?? new NamespaceUsage();
    const own = namespace.callers.get(keyOf(requester, isUrgent))?.requests ?? 0;
    const busier = busiest(this.namespaces.values(), namespace.requests + more, ({ callers }) =>
      busiest(callers.values(), 0, hasWaits),
    );
    return busier
      ? busiest(busier.callers.values(), 0, hasWaits)
      : busiest(namespace.callers.values(), own + more, hasWaits);
  }

  /** While the replica is crowded, each request that gets in ends one wait of a busier caller. */
  private crowdOut(requester: Requester, isUrgent: boolean): void {
    if (!this.shares.requests.isCrowded) return;
    const waits = this.busierCaller(requester, isUrgent)?.waits;
    const [end] = waits ?? [];
    if (end && waits?.delete(end)) end();
  }

  private count(
    requester: Requester,
    isUrgent: boolean,
    requests: number,
    bytes: number,
  ): CallerUsage {
    const key = keyOf(requester, isUrgent);
    let namespace = this.namespaces.get(requester.namespace);
    if (!namespace) this.namespaces.set(requester.namespace, (namespace = new NamespaceUsage()));
    let caller = namespace.callers.get(key);
    if (!caller) namespace.callers.set(key, (caller = new CallerUsage()));
    namespace.requests += requests;
    namespace.bytes += bytes;
    caller.requests += requests;
    caller.bytes += bytes;
    this.shares.requests.total += requests;
    this.shares.bytes.total += bytes;
    if (caller.requests === 0) namespace.callers.delete(key);
    if (namespace.requests === 0) this.namespaces.delete(requester.namespace);
    return caller;
  }
}
