export * from './executors';
export type { ExecutorSettings, SentRequest } from './executor-kinds';
