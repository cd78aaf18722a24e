import type { RunView } from '@interlock/api';
import { type ReactNode, useState } from 'react';
import { StoredValue } from '../data/stored-value';
import { Card } from '../ui/card';

export function RunOutputs({ outputs }: Pick<RunView, 'outputs'>): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const names = Object.keys(outputs);
  const name = chosen ?? names.at(-1);
  if (name === undefined) return null;
  const picker = (
    <select
      className="compact"
      aria-label="Output to show"
      value={name}
      onChange={(event) => setChosen(event.target.value)}
    >
      {names.map((step) => (
        <option key={step}>{step}</option>
      ))}
    </select>
  );
  return (
    <Card title="Outputs" aside={picker}>
      <StoredValue key={name} label={`outputs.${name}`} value={outputs[name]} />
    </Card>
  );
}
