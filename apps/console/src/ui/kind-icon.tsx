import type { Graph } from '@interlock/api';
import { AlarmClock, Bot, Code, Flag, GitFork, Hourglass, Sparkles, UserRound } from 'lucide-react';
import type { ReactNode } from 'react';

export type NodeKind = Graph['nodes'][number]['kind'];

/** Who does a step. Each has its own icon, so that colour is never the only sign. */
export const KINDS: Record<NodeKind, { label: string; tone: string; icon: ReactNode }> = {
  code: { label: 'Code', tone: 'plain', icon: <Code /> },
  model: { label: 'Model', tone: 'model', icon: <Sparkles /> },
  agent: { label: 'Agent', tone: 'model', icon: <Bot /> },
  person: { label: 'Person', tone: 'person', icon: <UserRound /> },
  child: { label: 'Child run', tone: 'info', icon: <GitFork /> },
  wait: { label: 'Wait', tone: 'info', icon: <Hourglass /> },
  deadline: { label: 'Deadline', tone: 'warn', icon: <AlarmClock /> },
  end: { label: 'Run', tone: 'plain', icon: <Flag /> },
};

export function KindIcon({ kind }: { kind: NodeKind }): ReactNode {
  const { label, tone, icon } = KINDS[kind];
  return (
    <span className="kind-icon" data-tone={tone} role="img" aria-label={label} title={label}>
      {icon}
    </span>
  );
}
