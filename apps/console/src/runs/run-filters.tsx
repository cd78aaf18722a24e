import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { useRoutes } from '../api/route-queries';
import { STATUSES } from '../ui/status-badge';
import { FILTERS } from './filters';

export function RunFilters(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const [route, status, session] = FILTERS.map((name) => search.get(name) ?? '');
  const known = useRoutes().data?.routes.map(({ route_id: id }) => id) ?? [];

  function filter(name: (typeof FILTERS)[number], value: string): void {
    if (value === (search.get(name) ?? '')) return;
    const next = new URLSearchParams(search);
    next.delete('page_token');
    if (value) next.set(name, value);
    else next.delete(name);
    setSearch(next);
  }

  return (
    <search className="filters">
      <label>
        <span className="label">Route</span>
        <select value={route} onChange={(event) => filter('route_id', event.target.value)}>
          <option value="">All routes</option>
          {[...new Set([...known, route])].filter(Boolean).map((id) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      </label>
      <label>
        <span className="label">Status</span>
        <select value={status} onChange={(event) => filter('status', event.target.value)}>
          <option value="">Any status</option>
          {Object.entries(STATUSES).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <label>
        <span className="label">Session</span>
        <input
          key={session}
          defaultValue={session}
          placeholder="Session id, then Enter"
          onBlur={(event) => filter('session_id', event.target.value)}
          onKeyDown={({ key, currentTarget }) =>
            key === 'Enter' && filter('session_id', currentTarget.value)
          }
        />
      </label>
    </search>
  );
}
