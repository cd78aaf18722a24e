export { InterlockContainer } from './interlock-container';
export { type Identity, StartedInterlockContainer } from './started-container';
