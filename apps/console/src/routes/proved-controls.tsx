import type { RouteDetail } from '@interlock/api';
import { ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Card } from '../ui/card';

function promisesOf(control: RouteDetail['controls'][number]): string[] {
  return [
    ...(control.approval ? ['No path reaches it without an approval.'] : []),
    ...control.after.map((tool) => `It is called only after ${tool} has succeeded.`),
    ...control.trusted_inputs.map(
      (input) => `No words of a model or an agent reach “${input}” unapproved.`,
    ),
  ];
}

export function ProvedControls({ route }: { route: RouteDetail }): ReactNode {
  return (
    <Card title="Controls proved">
      <p className="muted">
        {route.controls.length > 0
          ? 'Each was proved over every path, failures and timeouts included, before this version was published.'
          : 'No tool that this route calls has controls.'}
      </p>
      {route.controls.map((control) => (
        <div key={control.tool} className="stack tight">
          <h3>{control.tool}</h3>
          <ul className="promises">
            {promisesOf(control).map((promise) => (
              <li key={promise}>
                <ShieldCheck />
                {promise}
              </li>
            ))}
          </ul>
        </div>
      ))}
    </Card>
  );
}
