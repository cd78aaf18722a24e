import {
  type AuthSettings,
  type FrontDoorSettings,
  type LimitSettings,
  loadSettings,
  SettingsError,
} from '@interlock/settings';

/** The sections of interlock.yaml that the front door reads. Inject them as `SETTINGS`. */
export interface DoorSettings {
  readonly auth: AuthSettings;
  readonly limits: LimitSettings;
  readonly front_door: FrontDoorSettings;
}

export function loadDoorSettings(path: string): DoorSettings {
  const { auth, limits, front_door } = loadSettings(path, ['auth', 'limits', 'front_door']);
  if (!auth) {
    const problem = 'INVALID_SETTING auth is missing; set auth.issuer and auth.audience';
    throw new SettingsError([`${path}: ${problem}`]);
  }
  return { auth, limits, front_door };
}
