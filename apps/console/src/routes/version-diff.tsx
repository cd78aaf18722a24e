import type { RouteDetail } from '@interlock/api';
import { type ReactNode, useMemo } from 'react';
import { visibleText } from '../data/visible-text';
import { Empty } from '../ui/states';
import { changedDocuments } from './changed-documents';

function DiffLine({ line }: { line: string }): ReactNode {
  const Tag = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span';
  return <Tag>{`${line.charAt(0)} ${visibleText(line.slice(1))}`}</Tag>;
}

export function VersionDiff({ from, to }: { from: RouteDetail; to: RouteDetail }): ReactNode {
  const changed = useMemo(() => changedDocuments(from.documents, to.documents), [from, to]);
  if (changed.length === 0) return <Empty title="These versions pin the same text" />;

  return changed.map(({ name, before, after, hunks }) => (
    <div key={name} className="well">
      <div className="heading">
        <h3>{name}</h3>
        <span className="muted">
          {before && after ? `${before} → ${after}` : before ? 'removed' : 'added'}
        </span>
      </div>
      {hunks.map((lines, hunk) => (
        <pre key={hunk} className="hunk">
          {lines.map((line, index) => (
            <DiffLine key={index} line={line} />
          ))}
        </pre>
      ))}
    </div>
  ));
}
