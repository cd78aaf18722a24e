export * from './history-reader';
export * from './stored-plan';
export * from './unknown-format';
