import type { ReactNode } from 'react';
import { Link } from 'react-router';

export const runPath = (runId: string): string => `/runs/${encodeURIComponent(runId)}`;

export const routePath = (routeId: string): string => `/routes/${encodeURIComponent(routeId)}`;

/** Ids begin with their time, so it is the end that tells two runs apart. */
export const shortId = (runId: string): string => runId.slice(-8);

export function RunLink({ runId, label }: { runId: string; label?: string }): ReactNode {
  return (
    <Link to={runPath(runId)} title={runId}>
      {label} <code>{shortId(runId)}</code>
    </Link>
  );
}
