export { viewEvent } from './view-event';
export * from './view-run';
export * from './view-timeline';
