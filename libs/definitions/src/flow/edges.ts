import { exitsOf, type State, type Transition } from '@interlock/plan';

/** One way out of a state. Only a `taken` edge has done its transition's work. */
export interface Edge {
  readonly kind: 'taken' | 'rejected' | 'timeout' | 'failure';
  readonly from: State;
  readonly to: string;
  readonly transition?: Transition;
}

/** Every way out, whatever guards and branch values may turn out to be. */
export function edgesOf(from: State): Edge[] {
  const edges: Edge[] = [];
  const add = (kind: Edge['kind'], to: string | undefined, transition?: Transition): void => {
    if (to !== undefined) edges.push({ kind, from, to, transition });
  };
  for (const transition of exitsOf(from)) {
    add('taken', transition.target, transition);
    add('rejected', transition.approval?.onReject, transition);
    add('timeout', transition.approval?.timeout?.target, transition);
  }
  add('timeout', from.wait?.timeout?.target);
  if (from.onFailure.kind === 'goto') add('failure', from.onFailure.target);
  return edges;
}

/** Points an edge at another state. */
export function retarget({ kind, from, transition }: Edge, to: string): void {
  const timeout = (transition ? transition.approval : from.wait)?.timeout;
  if (kind === 'taken' && transition) transition.target = to;
  else if (kind === 'rejected' && transition?.approval) transition.approval.onReject = to;
  else if (kind === 'timeout' && timeout) timeout.target = to;
  else if (kind === 'failure') from.onFailure = { kind: 'goto', target: to };
}
