import type { ReactNode } from 'react';

/** Stands for a part of a definition that the API left out, so that hidden is not taken for absent. */
export function ForReaders({ what }: { what: string }): ReactNode {
  return <p className="muted">To see {what}, you need the role publisher, operator or auditor.</p>;
}
