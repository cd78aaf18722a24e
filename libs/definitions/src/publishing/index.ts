export { ComplianceChecker } from './compliance-checker';
export * from './publication';
export {
  parentsOf,
  type Pin,
  type Published,
  type PublishedDocument,
  type RouteVersion,
  type VersionId,
} from './published';
