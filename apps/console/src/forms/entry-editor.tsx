import './forms.css';
import { type RawJson, readJson } from '@interlock/json';
import type Form from '@rjsf/core/lib/components/Form.js';
import { lazy, type ReactNode, type Ref, useImperativeHandle, useRef, useState } from 'react';
import { ErrorBoundary } from '../ui/error-boundary';
import { blankEntry, type FormEntry, jsonOf, switched } from './entry';
import { fitsFields, withoutClearedGroups } from './form-schema';
import { hintsOf, unfilledIn } from './required-fields';

const SchemaFields = lazy(() => import('./schema-fields'));

function FieldHints({ schema }: { schema: unknown }): ReactNode {
  return (
    <ul className="muted">
      {hintsOf(schema).map(([name, hint]) => (
        <li key={name}>
          <code>{name}</code>: {hint}
        </li>
      ))}
    </ul>
  );
}

export interface EntryHandle {
  /** The JSON to send. If the entry is invalid, it shows the errors and returns undefined. */
  read(): RawJson | undefined;
}

interface Props {
  label: string;
  schema: unknown;
  entry: FormEntry | undefined;
  /** Refuses an empty string in a required field, in the JSON editor too. */
  noBlanks?: boolean;
  onChange: (entry: FormEntry) => void;
  ref: Ref<EntryHandle>;
}

/** Takes a JSON object, through fields drawn from its schema or as text. */
export function EntryEditor({ label, schema, onChange, ref, ...props }: Props): ReactNode {
  const entry = props.entry ?? blankEntry(schema);
  const form = useRef<Form>(null);
  const [problem, setProblem] = useState<string>();

  function reporting<T>(action: () => T): T | undefined {
    setProblem(undefined);
    try {
      return action();
    } catch (error) {
      setProblem((error as Error).message);
      return undefined;
    }
  }
  // The form's own data holds the schema's defaults, even before anything is typed.
  const shown = (): FormEntry =>
    form.current ? { fields: withoutClearedGroups(schema, form.current.state.formData) } : entry;

  useImperativeHandle(ref, () => ({
    read: () =>
      reporting(() => {
        if ('fields' in entry && !form.current?.validateForm()) {
          throw new Error('Mend the marked fields, then try again.');
        }
        const entered = jsonOf(shown());
        const unfilled = props.noBlanks ? unfilledIn(schema, readJson(entered.json)) : [];
        if (unfilled.length > 0) throw new Error(`Fill in ${unfilled.join(', ')}.`);
        return entered;
      }),
  }));

  return (
    <div className="entry-editor" role="group" aria-label={label}>
      <div className="row apart">
        <span className="label">{label}</span>
        {fitsFields(schema) && (
          <button
            className="text-button"
            onClick={() => reporting(() => onChange(switched(shown())))}
          >
            {'fields' in entry ? 'Edit as JSON' : 'Edit as fields'}
          </button>
        )}
      </div>
      {'fields' in entry ? (
        <ErrorBoundary>
          <SchemaFields
            ref={form}
            schema={schema}
            data={entry.fields}
            onChange={(fields) => onChange({ fields })}
          />
        </ErrorBoundary>
      ) : (
        <textarea
          aria-label={`${label}, as JSON`}
          rows={Math.min(20, Math.max(2, entry.text.split('\n').length))}
          spellCheck={false}
          autoComplete="off"
          autoCapitalize="off"
          value={entry.text}
          onChange={(event) => onChange({ text: event.target.value })}
        />
      )}
      {'text' in entry && <FieldHints schema={schema} />}
      {problem && (
        <p className="error-detail" role="alert">
          {problem}
        </p>
      )}
    </div>
  );
}
