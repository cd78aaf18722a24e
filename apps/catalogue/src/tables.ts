export { migrations } from './store/migrations';
export { SCHEMA } from './store/tables';
