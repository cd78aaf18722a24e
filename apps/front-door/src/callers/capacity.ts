import { ServiceError, SETTINGS } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import type { DoorSettings } from '../door-settings';

/** One open request's share of a replica. */
export interface Reservation {
  /** Counts input that the request keeps in memory until it is answered. */
  addBytes(bytes: number): void;
  release(): void;
}

/** A request this small ignores `buffer_size`, so that many large goals cannot block an approval. */
const SMALL_BYTES = 8192;

const overloaded = (what: string, setting: string): ServiceError =>
  new ServiceError('OVERLOADED', `This replica holds too ${what} (front_door.${setting}).`);

/** Limits the open requests and their bytes, so that excess load is refused instead of queued. */
@Injectable()
export class Capacity {
  private requests = 0;
  private bytes = 0;

  constructor(@Inject(SETTINGS) private readonly settings: DoorSettings) {}

  requireRoom(): void {
    if (this.requests >= this.settings.front_door.open_requests) {
      throw overloaded('many open requests', 'open_requests');
    }
  }

  /** The caller must release the reservation, exactly once. */
  reserve(): Reservation {
    const { buffer_size } = this.settings.front_door;
    this.requireRoom();
    this.requests += 1;
    let held = 0;
    return {
      addBytes: (bytes) => {
        // The only request with input always fits, because sending it again could not help.
        const exempt = this.bytes === held || held + bytes <= SMALL_BYTES;
        if (!exempt && this.bytes + bytes > buffer_size) {
          throw overloaded('much input', 'buffer_size');
        }
        held += bytes;
        this.bytes += bytes;
      },
      release: () => {
        this.requests -= 1;
        this.bytes -= held;
      },
    };
  }
}
