import { ReplayLine, RunView, UserJson } from '@interlock/api';
import * as z from 'zod';
import { SAFE } from './backends';
import { Count, Name, WholeText } from './fields';
import { bundleLimit } from './limits';
import { streaming, unary } from './operation';

export const exportRun = streaming({
  summary: "Export a run's plan and signed history",
  rpc: 'AuditService/ExportRun',
  method: 'GET',
  path: '/v1/runs/{run_id}/export',
  mediaType: 'application/x-ndjson',
  request: z.strictObject({ run_id: Name }),
  reply: UserJson,
  async *stream({ run_id }, { caller, backends }, signal) {
    for await (const { json } of backends.runtime.exportRun(
      { caller, runId: run_id },
      { signal },
    )) {
      yield { field: 'line', json };
    }
  },
});

export const eraseRun = unary({
  summary: "Remove users' data from an ended run",
  rpc: 'AuditService/EraseRun',
  method: 'POST',
  path: '/v1/runs/{run_id}/erase',
  request: z.strictObject({ run_id: Name }),
  reply: RunView,
  answer: ({ run_id }, { caller, backends }) =>
    backends.runtime.eraseRun({ caller, runId: run_id }, SAFE),
});

export const getAuditKey = unary({
  summary: 'Read the public key that verifies exports',
  rpc: 'AuditService/GetAuditKey',
  method: 'GET',
  path: '/v1/audit/key',
  request: z.strictObject({}),
  reply: z.object({
    algorithm: z.string(),
    key_id: z.string(),
    public_key: z.string().describe('In PEM.'),
  }),
  answer: (_, { backends }) => backends.runtime.getAuditKey({}, SAFE),
});

export const replayRoute = streaming({
  summary: "Feed past runs' recorded answers to a candidate plan",
  rpc: 'AuditService/ReplayRoute',
  method: 'POST',
  path: '/v1/routes/{route_id}/replay',
  mediaType: 'application/x-ndjson',
  roles: ['auditor', 'operator'],
  size: bundleLimit,
  request: z.strictObject({
    route_id: Name,
    plan: WholeText.min(1).describe("The text of the candidate's compiled plan."),
    limit: Count.optional().describe('The most runs to replay. All, unless set.'),
  }),
  reply: ReplayLine,
  stream: ({ route_id, plan, limit }, { caller, backends }, signal) =>
    backends.runtime.replayRoute({ caller, routeId: route_id, planJson: plan, limit }, { signal }),
});
