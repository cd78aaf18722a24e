import './graph.css';
import type { RouteDetail } from '@interlock/api';
import type { UseQueryResult } from '@tanstack/react-query';
import { ShieldCheck } from 'lucide-react';
import { lazy, type ReactNode, useState } from 'react';
import { Card } from '../ui/card';
import { ErrorBoundary } from '../ui/error-boundary';
import { KINDS } from '../ui/kind-icon';
import { Loaded } from '../ui/states';
import type { Progress } from './marks';
import { MAX_STATES_DRAWN } from './part-of';

const WorkflowGraph = lazy(() => import('./workflow-graph'));

function Legend({ graph }: Pick<RouteDetail, 'graph'>): ReactNode {
  const used = new Set<string>(graph.nodes.map(({ kind }) => kind));
  const entries = Object.entries(KINDS)
    .filter(([kind]) => kind !== 'end' && used.has(kind))
    .map(([, entry]) => entry);
  if (graph.nodes.some(({ gated }) => gated)) {
    entries.push({ label: 'Needs approval', tone: 'person', icon: <ShieldCheck /> });
  }
  return (
    <footer className="row">
      {entries.map(({ label, tone, icon }) => (
        <span key={label} className="badge" data-tone={tone}>
          {icon}
          {label}
        </span>
      ))}
      {graph.nodes.length > MAX_STATES_DRAWN && (
        <span className="muted">
          {MAX_STATES_DRAWN} of {graph.nodes.length.toLocaleString()} states are drawn at a time.
        </span>
      )}
    </footer>
  );
}

interface Props {
  route: UseQueryResult<RouteDetail>;
  progress?: Progress;
}

export function GraphCard({ route, progress }: Props): ReactNode {
  const [found, setFound] = useState('');
  const finder = (
    <select
      className="compact"
      aria-label="Go to a step"
      value={found}
      onChange={(event) => setFound(event.target.value)}
    >
      <option value="">Go to a step…</option>
      {route.data?.graph.nodes.map(({ id }) => (
        <option key={id}>{id}</option>
      ))}
    </select>
  );

  return (
    <Card title="Workflow" aside={finder} flush>
      <Loaded query={route} what="the workflow">
        {({ graph }) => (
          <ErrorBoundary>
            <WorkflowGraph graph={graph} progress={progress} found={found} />
            <Legend graph={graph} />
          </ErrorBoundary>
        )}
      </Loaded>
    </Card>
  );
}
