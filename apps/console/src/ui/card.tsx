import { type ReactNode, useId } from 'react';

interface Props {
  title: string;
  /** Stands opposite the title. */
  aside?: ReactNode;
  /** The content reaches the card's edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, aside, flush, children }: Props): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header className="row apart">
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {flush ? children : <div className="body stack">{children}</div>}
    </section>
  );
}
