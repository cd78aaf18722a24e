export * from './executors';
