import { EventView, Problem, TimelineEntry } from '@interlock/api';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { OPERATIONS } from '../operations';
import { describeMessage, describeRpc } from './descriptors';
import { httpName } from './messages';

const withRpc = Object.values(OPERATIONS).filter(({ rpc }) => rpc);

function objectsIn(shape): z.ZodObject[] {
  if (shape instanceof z.ZodObject) return [shape];
  if (shape instanceof z.ZodUnion) return shape.options.flatMap(objectsIn);
  if (shape instanceof z.ZodOptional || shape instanceof z.ZodArray)
    return objectsIn(shape.unwrap());
  return [];
}

/** The fields of an HTTP shape that the message has no place for. */
function dropped(shape, message): string[] {
  return objectsIn(shape).flatMap((object) =>
    Object.entries(object.shape).flatMap(([name, inner]) => {
      const field = message.fields.find((each) => httpName(each) === name);
      if (!field) return `${message.name}.${name}`;
      return field.message ? dropped(inner, field.message) : [];
    }),
  );
}

test.each(withRpc)('$rpc takes exactly the fields that HTTP does', ({ rpc, request }) => {
  expect(describeRpc(rpc!).input.fields.map(httpName).sort()).toEqual(
    Object.keys(request.shape).sort(),
  );
});

test('no field of an HTTP reply is lost over gRPC', () => {
  const replies = withRpc.filter(({ rpc }) => rpc !== 'RunService/WatchRun');
  expect(replies.flatMap(({ rpc, reply }) => dropped(reply, describeRpc(rpc!).output))).toEqual([]);
  expect(dropped(z.union([EventView, TimelineEntry]), describeMessage('Event'))).toEqual([]);
  expect(dropped(Problem, describeMessage('Problem'))).toEqual(['Problem.title', 'Problem.status']);
});
