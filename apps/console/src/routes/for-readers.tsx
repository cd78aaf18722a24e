import type { ReactNode } from 'react';

/** Stands where a route's outline has nothing, so that hidden is not taken for absent. */
export function ForReaders({ what }: { what: string }): ReactNode {
  return <p className="muted">To see {what}, you need the role publisher, operator or auditor.</p>;
}
