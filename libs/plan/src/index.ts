export * from './lookup';
export * from './plan';
export * from './state';
export * from './terms';
export * from './tool';
export * from './work';
