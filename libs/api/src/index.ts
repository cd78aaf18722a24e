export * from './audit-key';
export * from './catalogue';
export * from './history';
export * from './problem';
export * from './replay';
export * from './run';
export * from './user-json';
