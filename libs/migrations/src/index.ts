export * from './history-reader';
export * from './inherited-privacy';
export * from './stored-plan';
export * from './unknown-format';
