import { expect, test } from 'vitest';
import { OPERATIONS } from '../operations';
import { describeRpc } from './descriptors';
import { httpName } from './messages';

const withRpc = Object.values(OPERATIONS).filter(({ rpc }) => rpc);

test.each(withRpc)('$rpc takes exactly the fields that HTTP does', ({ rpc, request }) => {
  expect(describeRpc(rpc!).input.fields.map(httpName).sort()).toEqual(
    Object.keys(request.shape).sort(),
  );
});
