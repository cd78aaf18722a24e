import type { FailureView } from '@interlock/api';
import type { ReactNode } from 'react';
import { Notice } from '../ui/notice';
import { StoredValue } from './stored-value';
import { Text } from './value';

export function Failure({ failure }: { failure: FailureView }): ReactNode {
  return (
    <Notice tone="bad" title={failure.step ? `${failure.code} at ${failure.step}` : failure.code}>
      <Text>{failure.message}</Text>
      {failure.detail !== undefined && <StoredValue label="Detail" value={failure.detail} />}
    </Notice>
  );
}
