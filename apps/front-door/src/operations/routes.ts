import { ApplyResult, RouteDetail, RouteList, RouteSummary } from '@interlock/api';
import { quote } from '@interlock/json';
import type { internal } from '@interlock/proto';
import * as z from 'zod';
import type { Caller } from '../callers/identity';
import { SAFE } from './backends';
import { Count, Name, WholeText } from './fields';
import { bundleLimit, definitionLimit, withinSize } from './limits';
import { unary } from './operation';

/** Checking a large bundle takes longer than any other call. */
const PUBLISHING = { ...SAFE, timeoutMs: 60_000 };

const publisherOf = ({ sub, roles }: Caller): internal.Publisher => ({
  sub,
  controlOwner: roles.includes('control-owner'),
});

export const listRoutes = unary({
  summary: 'List the routes',
  rpc: 'CatalogueService/ListRoutes',
  method: 'GET',
  path: '/v1/routes',
  request: z.strictObject({}),
  reply: RouteList,
  async answer(_, { backends }) {
    return { json: (await backends.catalogue.listRoutes({}, SAFE)).routesJson };
  },
});

export const getRoute = unary({
  summary: 'Read one version of a route',
  rpc: 'CatalogueService/GetRoute',
  method: 'GET',
  path: '/v1/routes/{route_id}',
  request: z.strictObject({
    route_id: Name,
    version: Count.optional().describe('The active version unless set.'),
  }),
  reply: RouteDetail,
  async answer({ route_id, version }, { backends }) {
    const reply = await backends.catalogue.describeRoute({ routeId: route_id, version }, SAFE);
    return { json: reply.routeJson };
  },
});

export const apply = unary({
  summary: 'Check and publish definitions, all or nothing',
  rpc: 'CatalogueService/Apply',
  method: 'POST',
  path: '/v1/apply',
  roles: ['publisher'],
  size: bundleLimit,
  request: z.strictObject({
    files: z
      .array(z.unknown())
      .min(1)
      // Counted first, so that a list of a million faults is not described a million times.
      .max(10_000)
      .pipe(z.array(z.strictObject({ path: WholeText.min(1).max(4096), text: WholeText }))),
    dry_run: z.boolean().optional().describe('Say what would change, but publish nothing.'),
  }),
  reply: ApplyResult,
  async answer({ files, dry_run }, { caller, backends, limits }) {
    const limit = definitionLimit(limits);
    for (const { path, text } of files) withinSize(`The file ${quote(path)}`, text, limit);
    const request = { publisher: publisherOf(caller), files, dryRun: dry_run };
    return { json: (await backends.hydrator.apply(request, PUBLISHING)).resultJson };
  },
});

export const activate = unary({
  summary: 'Make a published version the one that new runs start',
  rpc: 'CatalogueService/Activate',
  method: 'POST',
  path: '/v1/routes/{route_id}/activate',
  roles: ['publisher'],
  request: z.strictObject({ route_id: Name, version: Count }),
  reply: RouteSummary,
  async answer({ route_id, version }, { caller, backends }) {
    const request = { publisher: publisherOf(caller), routeId: route_id, version };
    return { json: (await backends.hydrator.activate(request, PUBLISHING)).routeJson };
  },
});
