export * from './stored-plan';
export * from './unknown-format';
