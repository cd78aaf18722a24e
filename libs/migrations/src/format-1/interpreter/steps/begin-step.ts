import type { JsonNode } from '@interlock/json';
import { List } from 'immutable';
import type { Transition } from '../../plan';
import type { Draft } from '../run';

export function beginStep(
  { run }: Draft,
  transition: Transition,
  args?: JsonNode,
  grants?: string,
): void {
  run.visits += 1;
  run.step = {
    transition,
    visit: run.visits,
    phase: 'new',
    args,
    grants,
    units: undefined,
    approved: undefined,
    results: List(),
    next: 0,
    children: List(),
  };
}
