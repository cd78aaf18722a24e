import { reservePorts } from '@interlock/dev-stack';
import { writeJson } from '@interlock/json';
import { convert } from '@interlock/messages';
import { connectPeer } from '@interlock/service';
import { afterAll, beforeAll, beforeEach, onTestFinished } from 'vitest';
import {
  completion,
  type Reply,
  type Stack,
  type StackOptions,
  type StandIn,
  startStack,
  startStandIn,
} from '../harness';
import { AUDITOR, TELLER } from './cast';

export * from './cast';

/** A reply that a stand-in holds back until the test lets it go. */
export function heldReply(reply: Reply = {}) {
  let release: () => void;
  const answer = new Promise<Reply>((resolve) => (release = () => resolve(reply)));
  return { answer: () => answer, release: () => release() };
}

export interface World {
  stack: Stack;
  bank: StandIn;
  model: StandIn;
}

/** One stack for a whole file, with a bank that says `{}` and a model that says `Done.` */
export function useWorld(options: StackOptions | ((world: World) => StackOptions)): World {
  const world = {} as World;
  beforeAll(async () => {
    world.bank = await startStandIn();
    world.model = await startStandIn();
    const { settings, ...rest } = typeof options === 'function' ? options(world) : options;
    world.stack = await startStack({
      settings: {
        services: { bank: { url: world.bank.url } },
        models: { default: { url: world.model.url, name: 'stand-in' } },
        ...(settings as object),
      },
      ...rest,
    });
  });
  beforeEach(() => {
    for (const standIn of [world.bank, world.model]) standIn.reset();
    world.bank.on('*', {});
    world.model.on('*', completion('Done.'));
  });
  afterAll(async () => {
    await world.stack?.stop();
    await Promise.all([world.bank.close(), world.model.close()]);
  });
  return world;
}

/** A client for one process, with the secret that the services share. */
export function peerOf<Name extends 'runtime' | 'hydrator'>(
  stack: Stack,
  name: Name,
  address: string,
) {
  const [host, port] = address.split(':');
  const environment = {
    peers: { [name]: [{ host, port: Number(port) }] },
    internalSecrets: [stack.keys.internalSecret],
  };
  return connectPeer(name, environment as any);
}

/** One replica, called as the front door calls it, for tests that choose the replica or the namespace. */
export function replicaOf(stack: Stack, index: number, namespace = 'default') {
  const peer = peerOf(stack, 'runtime', stack.runtimes[index].address);
  const as = (identity: object) => ({ ...identity, namespace });
  const caller = as(TELLER);
  const view = async (reply: Promise<any>) =>
    JSON.parse(writeJson(convert.run.toView(await reply)));
  return {
    peer,
    as,
    start: (id: string, waitMs = 0, more = {}) =>
      view(peer.startRun({ caller, route: { namespace, id }, goalJson: '{}', waitMs, ...more })),
    get: (runId: string, waitMs = 0) => view(peer.getRun({ caller, runId, waitMs })),
    cancel: (runId: string, waitMs = 0) => view(peer.cancelRun({ caller, runId, waitMs })),
    move: (run: any, move: string, by: object) =>
      view(
        peer.submitMove({ caller: as(by), runId: run.run_id, decisionId: run.decision.id, move }),
      ),
  };
}

/** Starts one more replica, which serves its metrics. */
export async function addMeteredRuntime(stack: Stack) {
  const ports = await reservePorts();
  const address = `127.0.0.1:${await ports.take()}`;
  const runtime = await stack.addRuntime({ INTERLOCK_METRICS_ADDRESS: address });
  onTestFinished(async () => {
    await runtime.stop();
    ports.release();
  });
  return async () => (await fetch(`http://${address}/metrics`)).text();
}

export async function eventTypes(stack: Stack, runId: string): Promise<string[]> {
  const { json } = await stack.as(AUDITOR).get(`/v1/runs/${runId}/events?page_size=1000`);
  return json.events.map((event: any) => event.type);
}

export const jobsOf = (stack: Stack, runId: string) =>
  stack.query(`SELECT name, state FROM runtime_jobs.job WHERE data->>'run' = $1`, [runId]);

/** Spares a test the ten seconds after which a dead replica's heartbeats are missed. */
export const ageHeartbeats = (stack: Stack) =>
  stack.query(`UPDATE runtime_jobs.job SET heartbeat_on = heartbeat_on - interval '10s'`);

/** Does at once to the jobs of dead replicas what the supervisor would do after their heartbeat. */
export const abandonJobs = (stack: Stack) =>
  stack.query(`UPDATE runtime_jobs.job SET state = 'retry' WHERE state = 'active'`);
