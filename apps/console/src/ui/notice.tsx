import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';

const ICONS = {
  info: <Info />,
  good: <CircleCheck />,
  warn: <TriangleAlert />,
  bad: <CircleAlert />,
};

interface Props {
  tone: keyof typeof ICONS;
  title: string;
  /** Scrolls to it when it appears. On a phone it would often be above the screen. */
  reveal?: boolean;
  children?: ReactNode;
}

export function Notice({ tone, title, reveal, children }: Props): ReactNode {
  const notice = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (reveal) notice.current?.scrollIntoView({ block: 'nearest' });
  }, [reveal]);

  return (
    <div
      ref={notice}
      className="notice"
      data-tone={tone}
      role={tone === 'bad' ? 'alert' : 'status'}
    >
      {ICONS[tone]}
      <div className="stack">
        <strong>{title}</strong>
        {children}
      </div>
    </div>
  );
}
