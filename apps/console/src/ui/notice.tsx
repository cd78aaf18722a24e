import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

const ICONS = {
  info: <Info />,
  good: <CircleCheck />,
  warn: <TriangleAlert />,
  bad: <CircleAlert />,
};

interface Props {
  tone: keyof typeof ICONS;
  title: string;
  children?: ReactNode;
}

export function Notice({ tone, title, children }: Props): ReactNode {
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      {ICONS[tone]}
      <div className="stack">
        <strong>{title}</strong>
        {children}
      </div>
    </div>
  );
}
