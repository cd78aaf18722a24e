export * from './event';
export * from './outcome';
export * from './request';
