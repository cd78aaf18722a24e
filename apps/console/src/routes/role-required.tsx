import type { ReactNode } from 'react';

/**
 * Shown for a part of a definition that the API hid, so that the user does not think that the part
 * is absent.
 */
export function RoleRequired({ what }: { what: string }): ReactNode {
  return <p className="muted">To see {what}, you need the role publisher, operator or auditor.</p>;
}
