import type { RequestView } from '@interlock/api';
import type { ReactNode } from 'react';
import { StoredValue } from './stored-value';
import { Value } from './value';
import { visibleText } from './visible-text';

export function destinationOf(request: RequestView): string {
  if (request.url) return `${request.method ?? 'POST'} ${request.url}`;
  if (request.script) return `script ${request.script}`;
  if (request.route_id) return `route ${request.route_id}`;
  return request.rpc ?? `model ${request.provider}`;
}

interface Props {
  label: string;
  request: RequestView;
  /** A request under decision always arrives whole, so nothing in it may pass for a shortening. */
  whole?: boolean;
  /** The title of the move that sends it. */
  sentBy?: string;
}

export function Request({ label, request, whole, sentBy }: Props): ReactNode {
  const Body = whole ? Value : StoredValue;
  const heading = (
    <>
      <code className="destination">{visibleText(destinationOf(request))}</code>
      {request.service && <span className="muted">to {request.service}</span>}
      {sentBy && <span className="muted">on “{sentBy}”</span>}
    </>
  );
  return <Body label={label} heading={heading} value={request.body} />;
}
