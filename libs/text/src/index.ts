export * from './escapes';
export * from './nearest';
export * from './quoted';
