import { Readable } from 'node:stream';
import { Client, credentials, Metadata, status } from '@grpc/grpc-js';
import type { RunView } from '@interlock/api';
import { type DevStack, OPERATOR } from '@interlock/dev-stack';
import { v1 } from '@interlock/proto';
import { atMost, type BenchScenario } from '../finding';
import type { HttpCaller } from '../http-caller';
import { Lab, TELLER } from '../lab';
import { timed } from '../load';
import { asText, capability, GOAL, stageList } from '../routes';
import { memoryMb, pidsOf } from '../usage';

/** Sends its input, and gives the code that it was refused with. */
type Probe = () => Promise<string>;

const DOCUMENTS = [
  capability('flood', { invoke: { service: 'bank', url: '/mebibytes/160' }, effect: 'read' }),
  ...stageList('flood', [{ id: 'flood', tool: 'flood' }]),
  ...stageList('each', [{ id: 'each', tool: 'narrow', for_each: 'goal.items' }]),
];

function posting(caller: HttpCaller, path: string, body: object, chunked = false): Probe {
  const bytes = Buffer.from(JSON.stringify(body));
  return async () => {
    const response = await caller.send(path, chunked ? Readable.from([bytes]) : bytes);
    const reply = (await response.body.json()) as Partial<RunView> & { code?: string };
    const code = reply.code ?? reply.error?.code;
    if (!code) throw new Error(`${path} did not refuse it, but gave ${response.statusCode}`);
    return code;
  };
}

/** The message is encoded beforehand, so that the time is the server's. */
async function startingOverGrpc(lab: Lab, stack: DevStack, goal: object): Promise<Probe> {
  const client = new Client(stack.grpc, credentials.createInsecure());
  lab.afterwards(() => client.close());
  const { path, requestSerialize, responseDeserialize } = v1.RunServiceService.startRun;
  const bytes = requestSerialize(
    v1.StartRunRequest.fromPartial({ routeId: 'refund', goalJson: JSON.stringify(goal) }),
  );
  const metadata = new Metadata();
  metadata.set('authorization', `Bearer ${await stack.token(TELLER)}`);
  return () =>
    new Promise((resolve, reject) => {
      client.makeUnaryRequest(
        path,
        () => bytes,
        responseDeserialize,
        {},
        metadata,
        (error) =>
          error ? resolve(status[error.code]) : reject(new Error('gRPC did not refuse it')),
      );
    });
}

async function probesOf(lab: Lab, stack: DevStack): Promise<Record<string, Probe>> {
  const [teller, operator] = [await lab.as(stack), await lab.as(stack, OPERATOR)];
  const large = { text: 'x'.repeat(40 * 2 ** 20) };
  const start = { route_id: 'refund', goal: large };
  const deep: unknown = JSON.parse(`${'{"a":'.repeat(1000)}1${'}'.repeat(1000)}`);
  const { run_id, decision } = await teller.start('gated', GOAL, 'waiting');
  const move = { decision_id: decision?.id, move: 'approve', arguments: large };
  const toolCall = { name: 'start_run', arguments: start };
  const stages = Array.from({ length: 20_000 }, (_, index) => ({
    id: `s${index}`,
    tool: 'narrow',
  }));
  const applying = (text: string): Probe =>
    posting(operator, '/v1/apply', { files: [{ path: 'large.yaml', text }] });

  return {
    'a goal of 40 MiB': posting(teller, '/v1/runs', start),
    'the same, with no Content-Length': posting(teller, '/v1/runs', start, true),
    'the same, over MCP': posting(teller, '/mcp', {
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: toolCall,
    }),
    'the same, over gRPC': await startingOverGrpc(lab, stack, large),
    'arguments of 40 MiB': posting(teller, `/v1/runs/${run_id}/moves`, move),
    'nesting of 1,000': posting(teller, '/v1/runs', { route_id: 'refund', goal: deep }),
    'a reply of 160 MiB': posting(teller, '/v1/runs', { route_id: 'flood', goal: GOAL }),
    'a definition of 40 MiB': applying(`prompt: large\nhost: ${large.text}`),
    '20,000 states': applying(asText(stageList('large', stages))),
    'a for_each over 10,000 items': posting(teller, '/v1/runs', {
      route_id: 'each',
      goal: { ...GOAL, items: Array.from({ length: 10_000 }, () => 0) },
    }),
  };
}

export const oversize: BenchScenario = {
  about: 'Input at ten times each limit, with every service on a 512 MB heap',
  measure: () =>
    Lab.use(async (lab) => {
      const stack = await lab.stack({
        documents: DOCUMENTS,
        nodeFlags: ['--max-old-space-size=512'],
      });
      const teller = await lab.as(stack);
      const pids = pidsOf(stack.frontDoor, stack.catalogue, stack.hydrator, ...stack.runtimes);

      const rows = [];
      for (const [input, probe] of Object.entries(await probesOf(lab, stack))) {
        let code = '';
        const ms = await timed(async () => (code = await probe()));
        // No process is restarted here, so a run that completes shows that they all still serve.
        await teller.start('refund');
        const peak = Math.max(...pids.map((pid) => memoryMb([pid], 'VmHWM')));
        rows.push({ input, 'refused with': code, ms, 'largest service so far, MB': peak });
      }
      const slowest = Math.max(...rows.map(({ ms }) => ms));
      return { rows, targets: [atMost('the slowest refusal, ms', slowest, 1000)] };
    }),
};
