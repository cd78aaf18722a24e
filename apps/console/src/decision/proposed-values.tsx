import type { ProposalView } from '@interlock/api';
import type { ReactNode } from 'react';
import { StoredValue } from '../data/stored-value';
import { Text } from '../data/value';

interface Props {
  label: string;
  proposal: ProposalView;
}

export function ProposedValues({ label, proposal }: Props): ReactNode {
  const heading = (
    <span>
      <Text>{proposal.by}</Text> entered{' '}
      {proposal.arguments === undefined ? 'values that you may not see' : 'these'}, for “
      {proposal.move}”.
    </span>
  );
  return <StoredValue label={label} heading={heading} value={proposal.arguments} />;
}
