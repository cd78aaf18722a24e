export { convert, type RouteMetadata, type WatchUpdate } from './convert';
export { type Converter, type ViewReply } from './converter';
export { describeMessage, holdsJson, jsonNameOf, protoRegistry } from './descriptors';
export { routeRefOf, routeVersionRefOf } from './route-refs';
