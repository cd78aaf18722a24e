export { checkDefinitions, type CheckResult } from './check-definitions';
export type { ProvedControl } from './controls/prover';
export { isDefinitionFile } from './documents/definition-files';
export type { Document } from './documents/document';
export { editorSchema } from './documents/editor-schema';
export { readDocuments, type Reading, readStoredDocument } from './documents/read-documents';
export { drawingOf } from './drawing/graph';
export { mermaidOf } from './drawing/mermaid';
export type { CheckedRoute } from './hydration';
export { formatProblem, type Location, type Problem } from './problems';
export { Judge } from './publishing/judge';
export * from './publishing/publication';
export {
  parentsOf,
  type Pin,
  type Published,
  type PublishedDocument,
  type RouteVersion,
  type VersionId,
} from './publishing/published';
export { DEFAULT_LIMITS, type KnownSettings } from './settings';
export { Count, Duration, durationOf, Flag, Json, milliseconds, Text } from './yaml/fields';
export { parseShape } from './yaml/parse-shape';
export { readYaml, type SourceFile, type YamlDocument } from './yaml/read-yaml';
export { writeYaml } from './yaml/write-yaml';
