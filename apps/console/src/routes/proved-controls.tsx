import type { RouteDetail } from '@interlock/api';
import { ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Card } from '../ui/card';
import { RoleRequired } from './role-required';
import { guaranteesOf } from './guarantees';

export function ProvedControls({ route }: { route: RouteDetail }): ReactNode {
  if (route.outline) {
    return (
      <Card title="Controls">
        <RoleRequired what="the controls on this route's tools" />
      </Card>
    );
  }
  return (
    <Card title="Controls proved">
      <p className="muted">
        {route.controls.length > 0
          ? 'Each was proved over every path, failures and timeouts included, before this version was published. What depends on real values is checked before each call.'
          : 'No tool that this route calls has controls.'}
      </p>
      {route.controls.map((control, index) => (
        <div key={index} className="stack tight">
          <h3>{control.tool}</h3>
          <ul className="promises">
            {[...new Set(guaranteesOf(control))].map((promise) => (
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
