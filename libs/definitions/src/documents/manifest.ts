import * as z from 'zod';
import { Count } from '../yaml/fields';
import { Description, Id } from './terms';

const PinnedTool = z.strictObject({
  id: Id,
  version: Count.optional().describe('A published version. Defaults to the latest.'),
});
export type PinnedTool = z.infer<typeof PinnedTool>;

export const ManifestDocument = z.strictObject({
  manifest: Id.describe('The capabilities that a route may use.'),
  description: Description,
  tools: z.array(z.union([Id, PinnedTool])),
});
export type ManifestDocument = z.infer<typeof ManifestDocument>;

export const toolsOf = ({ tools }: ManifestDocument): PinnedTool[] =>
  tools.map((tool) => (typeof tool === 'string' ? { id: tool } : tool));

/** The versions of capabilities that the manifests among these documents name. */
export const pinnedVersions = (
  documents: readonly { kind: string; content: unknown }[],
): { kind: 'capability'; id: string; version: number }[] =>
  documents
    .flatMap(({ kind, content }) =>
      kind === 'manifest' ? toolsOf(content as ManifestDocument) : [],
    )
    .flatMap(({ id, version }) => (version ? { kind: 'capability', id, version } : []));
