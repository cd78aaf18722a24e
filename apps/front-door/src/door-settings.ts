import type { AuthSettings, FrontDoorSettings, LimitSettings } from '@interlock/settings';

export interface DoorSettings {
  readonly auth: AuthSettings;
  readonly limits: LimitSettings;
  readonly front_door: FrontDoorSettings;
}

/** The injection token of `DoorSettings`. */
export const SETTINGS = Symbol('DoorSettings');
