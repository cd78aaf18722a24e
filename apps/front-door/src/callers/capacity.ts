import { ServiceError } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { type DoorSettings, SETTINGS } from '../door-settings';

/** One open request's share of a replica. */
export interface Place {
  /** Accounts for input that the request keeps in memory until it is answered. */
  hold(bytes: number): void;
  release(): void;
}

/** A flood of large goals must not keep an approval out. `open_requests` still bounds these. */
const SMALL_BYTES = 8192;

const overloaded = (what: string, setting: string): ServiceError =>
  new ServiceError('OVERLOADED', `This replica holds too ${what} (front_door.${setting}).`);

/** Bounds the requests and the bytes in hand, so that a flood is refused instead of queued. */
@Injectable()
export class Capacity {
  private requests = 0;
  private bytes = 0;

  constructor(@Inject(SETTINGS) private readonly settings: DoorSettings) {}

  take(): Place {
    const { open_requests, buffer_size } = this.settings.front_door;
    if (this.requests >= open_requests) throw overloaded('many open requests', 'open_requests');
    this.requests += 1;
    let held = 0;
    return {
      hold: (bytes) => {
        // A request that is alone always fits: waiting could never help it.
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
