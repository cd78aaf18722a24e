export * from './namespace';
export * from './route-ref';
