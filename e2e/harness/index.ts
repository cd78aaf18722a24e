export * from './api';
export * from './cli';
export * from './files';
export * from './model-replies';
export * from './pages';
export * from './stack';
export * from './stand-in';
export * from './until';
