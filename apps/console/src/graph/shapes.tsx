import type { Point } from '@dagrejs/dagre';
import { BaseEdge, type Edge, type EdgeProps, Handle, Position } from '@xyflow/react';
import type { Node, NodeProps } from '@xyflow/react';
import { Check, CircleAlert, Clock, Flag, ShieldCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { KindIcon, KINDS } from '../ui/kind-icon';
import type { Box, Line } from './lay-out';
import type { Mark, Marks } from './marks';

export type StateNode = Node<{ box: Box; marks?: Marks; found: boolean }, 'state'>;
export type ArrowEdge = Edge<{ line: Line }, 'arrow'>;

const MARKS: Partial<Record<Mark, ReactNode>> = {
  done: <Check role="img" aria-label="Done" />,
  failed: <CircleAlert role="img" aria-label="Failed" />,
  current: <Clock role="img" aria-label="Current step" />,
  stopped: <X role="img" aria-label="Declined or stopped" />,
};

export function StateShape({ data: { box, marks, found } }: NodeProps<StateNode>): ReactNode {
  const { id, kind, detail, gated } = box.state;
  const mark = marks && (marks.states.get(id) ?? 'unvisited');
  const ending = kind === 'end';
  return (
    <div className="state" data-state={id} data-kind={kind} data-mark={mark} data-found={found}>
      <Handle type="target" position={Position.Top} />
      <div className="head" title={detail ? `${id}: ${detail}` : id}>
        {ending ? <Flag /> : <KindIcon kind={kind} />}
        <div className="names">
          <strong>{id}</strong>
          {!ending && <span>{detail && detail !== id ? detail : KINDS[kind].label}</span>}
        </div>
        {gated && <ShieldCheck className="gated" role="img" aria-label="Needs approval" />}
        {!ending && mark && <span className="mark">{MARKS[mark]}</span>}
      </div>
      {box.exits.map((exit, index) => {
        const text = `${exit.label ?? ''} → ${exit.to}`;
        return (
          <p key={index} className={marks?.taken.has(exit) ? 'exit taken' : 'exit'} title={text}>
            {text}
          </p>
        );
      })}
      <Handle type="source" position={Position.Bottom} />
    </div>
  );
}

const BEND = 14;

/** A point on the way from a corner to its neighbour, where the bend begins or ends. */
function towards(corner: Point, to: Point): string {
  const share = Math.min(0.5, BEND / Math.hypot(to.x - corner.x, to.y - corner.y));
  return `${corner.x + (to.x - corner.x) * share} ${corner.y + (to.y - corner.y) * share}`;
}

/** A line through the points, with rounded corners. */
function curve(points: Point[]): string {
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      const at = `${point.x} ${point.y}`;
      if (!before || !after) return `${before ? 'L' : 'M'}${at}`;
      return `L${towards(point, before)}Q${at} ${towards(point, after)}`;
    })
    .join('');
}

export function ArrowShape({ data, markerEnd }: EdgeProps<ArrowEdge>): ReactNode {
  const { points = [], label } = data?.line ?? {};
  return (
    <BaseEdge
      path={curve(points)}
      markerEnd={markerEnd}
      label={label?.text}
      labelX={label?.x}
      labelY={label?.y}
      labelBgPadding={[4, 1]}
      labelBgBorderRadius={4}
    />
  );
}
