// Once a fixed time has passed, a wait for it ends at once. A loop through it then runs at full speed.
import { tasksOf } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { type Compilation, placeOf } from '../compile/compilation';
import { describePath } from '../flow/describe-path';
import type { FlowEdge } from '../flow/edges';
import type { Flow } from '../flow/flow';
import { secondRefusals } from '../flow/gated-calls';
import { rulesOf } from './executor-rules';
import { validExpression } from './parse-expression';
import { entriesOn } from './variables';

/** A path, from its last edge back. */
interface Walk {
  readonly edge: FlowEdge;
  readonly hasWritten: boolean;
  readonly before?: Walk;
}

/** The expression for the time at which a run takes this edge, if it has one. */
function timeOf({ kind, ending, transition }: FlowEdge): string | undefined {
  if (kind === 'timeout') return ending?.at;
  const pause = kind === 'taken' ? transition?.pause : undefined;
  return pause?.kind === 'timer' ? pause.until.at : undefined;
}

/** A shortest loop that starts with `first`, has only `open` edges, and has one that `writes`. */
function writingLoop(
  first: FlowEdge,
  flow: Flow,
  open: (edge: FlowEdge) => boolean,
  writes: (edge: FlowEdge) => boolean,
): FlowEdge[] | undefined {
  const seen = new Set<string>();
  const due: Walk[] = open(first) ? [{ edge: first, hasWritten: false }] : [];
  for (const walk of due) {
    const { edge: last, hasWritten } = walk;
    if (last.to === first.from.id) {
      if (!hasWritten) continue;
      const path: FlowEdge[] = [];
      for (let at: Walk | undefined = walk; at; at = at.before) path.unshift(at.edge);
      return path;
    }
    if (seen.has(`${hasWritten} ${last.to}`)) continue;
    seen.add(`${hasWritten} ${last.to}`);
    for (const edge of flow.from(last.to).filter(open)) {
      due.push({ edge, hasWritten: hasWritten || writes(edge), before: walk });
    }
  }
  return undefined;
}

function report(first: FlowEdge, loop: FlowEdge[], compilation: Compilation): void {
  const { from } = first;
  const place = placeOf(compilation, from.id, first.transition?.name);
  if (!place) return;
  const isTimeout = first.kind === 'timeout';
  const [key, relative] = isTimeout ? ['deadline', 'timeout'] : ['until', 'for'];
  const message = `once the "${key}" of ${quoted(from.name)} has passed, this loop writes again and again without waiting there: ${describePath(loop, from)}; count from "now", or use "${relative}"`;
  // A timer may be meant only for the first pass.
  compilation.problems.report(place, isTimeout ? 'error' : 'warning', 'FIXED_TIME_LOOP', message);
}

/** A time is not fixed if it reads `now`, or a value that the loop sets again. */
export function checkFixedTimes(flow: Flow, compilation: Compilation): void {
  const { attachments } = compilation;
  const writes = ({ kind, transition }: FlowEdge): boolean =>
    kind === 'taken' &&
    transition !== undefined &&
    tasksOf(transition).some(({ executor }) => rulesOf(executor).mayWrite(attachments.tools));
  for (const first of [...flow.edges, ...secondRefusals(flow)]) {
    const reads = validExpression(timeOf(first))?.reads;
    if (!reads || reads.some(([root]) => root === 'now' || root === 'args')) continue;
    const entries = new Set(reads.map(([root, name]) => `${root}.${name}`));
    const keepsTime = (edge: FlowEdge): boolean =>
      !entriesOn(edge, attachments).some((entry) => entries.has(entry));
    const loop = writingLoop(first, flow, keepsTime, writes);
    if (loop) report(first, loop, compilation);
  }
}
