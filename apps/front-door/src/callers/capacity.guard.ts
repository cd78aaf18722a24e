import { type CanActivate, Inject, Injectable } from '@nestjs/common';
import { Capacity } from './capacity';

/**
 * Refuses a request while the replica is full. It reserves nothing, because a guard cannot release
 * what it took when a later guard refuses. The handler reserves, and releases in a `finally`.
 */
@Injectable()
export class CapacityGuard implements CanActivate {
  constructor(@Inject(Capacity) private readonly capacity: Capacity) {}

  canActivate(): boolean {
    this.capacity.requireRoom();
    return true;
  }
}
