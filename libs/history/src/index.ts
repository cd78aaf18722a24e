export * from './chain';
export * from './event-parts';
export { DamagedExport, type ExportHeader } from './export-format';
export * from './read-export';
export * from './signing-key';
export * from './verify-export';
export * from './write-export';
