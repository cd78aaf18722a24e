import type { DecisionView, MoveView } from '@interlock/api';
import type { RawJson } from '@interlock/json';
import { type ReactNode, useRef, useState } from 'react';
import type { Entry } from '../forms/entry';
import { EntryEditor, type EntryHandle } from '../forms/entry-editor';
import { Confirm } from '../ui/confirm';
import { titleOf, warningOf } from './wording';

export interface MoveDraft {
  decisionId: string;
  comment: string;
  entries: Partial<Record<string, Entry>>;
}

export interface ChosenMove {
  move: MoveView;
  arguments?: RawJson;
}

const STYLES = new Map([
  ['approve', 'button primary'],
  ['reject', 'button danger'],
  ['abandon', 'button danger'],
]);

interface Props {
  decision: DecisionView;
  draft: MoveDraft;
  busy: boolean;
  onEdit: (draft: MoveDraft) => void;
  onMove: (chosen: ChosenMove) => void;
}

export function MoveForm({ decision, draft, busy, onEdit, onMove }: Props): ReactNode {
  const editors = useRef(new Map<string, EntryHandle | null>());
  const [unconfirmed, setUnconfirmed] = useState<ChosenMove>();

  function choose(move: MoveView): void {
    const editor = editors.current.get(move.move);
    const chosen = { move, arguments: editor?.read() };
    if (editor && !chosen.arguments) return;
    if (warningOf(decision, move.move)) setUnconfirmed(chosen);
    else onMove(chosen);
  }

  return (
    <div className="move-form stack">
      {decision.moves
        .filter((move) => move.input_schema !== undefined)
        .map((move) => (
          <EntryEditor
            key={move.move}
            ref={(editor) => void editors.current.set(move.move, editor)}
            label={`Sent with “${titleOf(move)}”`}
            schema={move.input_schema}
            entry={draft.entries[`for ${move.move}`]}
            onChange={(entry) =>
              onEdit({ ...draft, entries: { ...draft.entries, [`for ${move.move}`]: entry } })
            }
          />
        ))}
      <label className="field">
        <span className="label">Comment</span>
        <textarea
          rows={2}
          placeholder="Optional. It is kept in the run's history."
          value={draft.comment}
          onChange={(event) => onEdit({ ...draft, comment: event.target.value })}
        />
      </label>
      <div className="row">
        {decision.moves.map((move) => (
          <button
            key={move.move}
            className={STYLES.get(move.move) ?? 'button'}
            disabled={busy}
            // The second half of a double click could land on the next decision's button.
            onClick={({ detail }) => detail < 2 && choose(move)}
          >
            {titleOf(move)}
          </button>
        ))}
      </div>
      {unconfirmed && (
        <Confirm
          title="Are you sure?"
          action={titleOf(unconfirmed.move)}
          onConfirm={() => onMove(unconfirmed)}
          onClose={() => setUnconfirmed(undefined)}
        >
          {warningOf(decision, unconfirmed.move.move)}
        </Confirm>
      )}
    </div>
  );
}
