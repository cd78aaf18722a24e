// A version's metadata to and from the three columns of JSON text in which it is stored.
import { type JsonText, RawJson, readJson, writeJson } from '@interlock/json';
import type { RouteMetadata } from '@interlock/messages';
import type { CatalogueTables } from './tables';

type MetadataColumns = Pick<CatalogueTables['route_versions'], 'summary' | 'report' | 'sources'>;
type StoredSource = [step: string, location: Omit<RouteMetadata['sources'][number], 'step'>];

export const toColumns = ({ summary, report, sources }: RouteMetadata): MetadataColumns => ({
  summary: writeJson(summary),
  report: JSON.stringify({
    ...report,
    examples: report.examples?.map(({ name, goal }) => ({ name, goal: writeJson(goal) })),
  }),
  sources: JSON.stringify(sources.map(({ step, ...location }): StoredSource => [step, location])),
});

/** `readJson` keeps the digits of the numbers in the goal's schema. */
export const readSummary = (text: string): RouteMetadata['summary'] =>
  readJson(text) as RouteMetadata['summary'];

/** An example's goal is stored as a string of JSON, so it comes back exactly as it was. */
function readReport(text: string): RouteMetadata['report'] {
  const { examples, ...report } = JSON.parse(text) as RouteMetadata['report'];
  if (!examples) return report;
  return {
    ...report,
    examples: examples.map(({ name, goal }) => ({ name, goal: new RawJson(goal as JsonText) })),
  };
}

export const fromColumns = ({ summary, report, sources }: MetadataColumns): RouteMetadata => ({
  summary: readSummary(summary),
  report: readReport(report),
  sources: (JSON.parse(sources) as StoredSource[]).map(([step, location]) => ({
    step,
    ...location,
  })),
});
