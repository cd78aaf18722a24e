// Injection tokens that every module of a service can use without importing another module.

/** The process's `Environment`. */
export const ENVIRONMENT = Symbol('Environment');

/** An `AbortSignal` that aborts when the shutdown begins. Long waits must be answered then. */
export const STOP_SIGNAL = Symbol('StopSignal');

/** What the loader given to `SettingsModule.forRoot` returned. */
export const SETTINGS = Symbol('Settings');
