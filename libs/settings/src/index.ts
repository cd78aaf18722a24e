export * from './environment';
export * from './load-settings';
export * from './schema';
export * from './settings-error';
