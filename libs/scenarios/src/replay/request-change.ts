import { isToolRequest, type Request } from '@interlock/interpreter';
import { fieldsOf, isSameJson, type JsonText } from '@interlock/json';
import { toolOf, type Workflow } from '@interlock/plan';
import { urlOf } from '../names';

function destinationOf(request: Request): string {
  if (request.kind === 'model') return 'model';
  if (request.kind === 'script') return `script ${request.script}`;
  if (request.kind === 'child') return `route ${request.route} ${request.join}`;
  return `${request.service} ${urlOf(request)}`;
}

const bodyOf = (request: Request): JsonText | undefined =>
  request.kind === 'model' || (request.kind === 'http' && request.method === 'GET')
    ? undefined
    : request.body;

/**
 * How a request to a service, script or child has changed. Only fields that the tool declares are
 * named, because any other name may have come from users' data.
 */
export function requestChange(
  past: Request,
  next: Request,
  workflow: Workflow,
): string | undefined {
  if (destinationOf(past) !== destinationOf(next)) return 'would send the request elsewhere';
  const [was, is] = [bodyOf(past), bodyOf(next)];
  if (!was || !is || isSameJson(was, is)) return undefined;

  const [before, after] = [fieldsOf(was), fieldsOf(is)];
  const declared = (isToolRequest(next) ? toolOf(workflow, next.tool).fields : undefined) ?? [];
  const changed = declared.filter((field) => !isSameJson(before.get(field), after.get(field)));
  return `would send another ${changed.join(', ') || 'body'}`;
}
