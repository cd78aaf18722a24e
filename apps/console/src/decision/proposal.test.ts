import { readJson } from '@interlock/json';
import { expect, test } from 'vitest';
import { wholeArguments } from './proposal';

const sentFor = (text?: string) =>
  wholeArguments({ move: 'approve', by: 'approver-a', arguments: text && readJson(text) })?.json;

test('a vote repeats the proposed arguments digit for digit', () => {
  const text = '{"amount":10.10,"account":7615917337495251231,"lines":[1E3,-0]}';
  expect(sentFor(text)).toBe(text);
});

test.each([
  ['private', undefined],
  ['masked', '{"amount":1,"payee":{"account":"[redacted]"}}'],
  ['masked inside a text', '{"memo":"to [redacted], today"}'],
  ['shortened', '{"$shortened":{"bytes":40000,"preview":"{"}}'],
])('a vote has no arguments when the proposed ones are %s', (_name, text) => {
  expect(sentFor(text)).toBeUndefined();
});
