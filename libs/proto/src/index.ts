export { fileDescriptors } from './generated/descriptors';
export * as health from './generated/health';
export { messageTypes } from './generated/message-types';
export * as internal from './generated/internal';
export * as rpc from './generated/rpc';
export * as v1 from './generated/v1';
