// A version's metadata to and from the three columns of JSON text in which it is stored.
import { readJson, writeJson } from '@interlock/json';
import type { RouteMetadata } from '@interlock/messages';
import type { CatalogueTables } from './tables';

type MetadataColumns = Pick<CatalogueTables['route_versions'], 'summary' | 'report' | 'sources'>;
type StoredSource = [step: string, location: Omit<RouteMetadata['sources'][number], 'step'>];

export const toColumns = ({ summary, report, sources }: RouteMetadata): MetadataColumns => ({
  summary: writeJson(summary),
  report: JSON.stringify(report),
  sources: JSON.stringify(sources.map(({ step, ...location }): StoredSource => [step, location])),
});

/** `readJson` keeps the digits of the numbers in the goal's schema. */
export const readSummary = (text: string): RouteMetadata['summary'] =>
  readJson(text) as RouteMetadata['summary'];

export const fromColumns = ({ summary, report, sources }: MetadataColumns): RouteMetadata => ({
  summary: readSummary(summary),
  report: JSON.parse(report) as RouteMetadata['report'],
  sources: (JSON.parse(sources) as StoredSource[]).map(([step, location]) => ({
    step,
    ...location,
  })),
});
