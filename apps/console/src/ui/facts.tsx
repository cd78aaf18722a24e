import type { ReactNode } from 'react';

/** Labelled values in a row. Empty values are left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(of).filter(([, value]) => Boolean(value) || value === 0);
  return (
    <dl className="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt className="label">{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
