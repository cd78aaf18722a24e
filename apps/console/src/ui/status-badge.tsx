import type { RunStatus } from '@interlock/api';
import { Activity, Ban, Check, CircleAlert, Clock, X } from 'lucide-react';
import type { ReactNode } from 'react';

export const STATUSES: Record<RunStatus, { label: string; tone: string; icon: ReactNode }> = {
  running: { label: 'Running', tone: 'info', icon: <Activity /> },
  waiting: { label: 'Waiting', tone: 'warn', icon: <Clock /> },
  completed: { label: 'Completed', tone: 'good', icon: <Check /> },
  rejected: { label: 'Rejected', tone: 'plain', icon: <X /> },
  failed: { label: 'Failed', tone: 'bad', icon: <CircleAlert /> },
  cancelled: { label: 'Cancelled', tone: 'plain', icon: <Ban /> },
};

export function StatusBadge({ status }: { status: RunStatus }): ReactNode {
  const { label, tone, icon } = STATUSES[status];
  return (
    <span className="badge" data-tone={tone}>
      {icon}
      {label}
    </span>
  );
}
