import { type ReactNode, useEffect, useId, useRef } from 'react';

interface Props {
  title: string;
  action: string;
  children: ReactNode;
  onConfirm: () => void;
  onClose: () => void;
}

/** Asks before something that cannot be taken back. The focus starts on the safe answer. */
export function Confirm({ title, action, children, onConfirm, onClose }: Props): ReactNode {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);

  return (
    <dialog ref={dialog} className="card" aria-labelledby={id} onClose={onClose}>
      <form method="dialog" className="stack">
        <h2 id={id}>{title}</h2>
        <p>{children}</p>
        <div className="row">
          <button className="button">Go back</button>
          <button className="button primary" onClick={onConfirm}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
