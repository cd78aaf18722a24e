// Real dumps, standbys and recoveries, with the programs of the server's own release.
import { appendFileSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Postgres, startPostgres } from '@interlock/dev-stack';
import { execa } from 'execa';
import { afterAll, describe, expect, test } from 'vitest';
import { blocksOf, runCli, startStack, until, writeFiles } from '../harness';
import { CLI } from '../harness/cli';
import { approve, HELD, startBank, startTransfer, TRANSFER } from '../restores/transfer';
import { approver, OPERATOR, TELLER } from '../runtime/cast';
import { startCuttingProxy } from '../runtime/cutting-proxy';
import { FIXTURES, query } from '../runtime/fixture';
import { stringify } from 'yaml';

const root = writeFiles({});
const servers: Postgres[] = [];
let folder = join(root, 'first');
let primary = await startPostgres(folder);
servers.push(primary);

const proxy = await startCuttingProxy();
const portOf = ({ url }: Postgres) => Number(new URL(url).port);
const urlOf = (database: string, port = portOf(primary)) =>
  Object.assign(new URL(primary.url), { port, pathname: `/${database}` }).href;
proxy.targetPort = portOf(primary);
await query(primary.url, 'CREATE DATABASE interlock');

const bank = await startBank();
const settings = { services: bank.services };
const stack = await startStack({
  settings,
  definitions: TRANSFER,
  databaseUrl: urlOf('interlock', proxy.port),
});
afterAll(async () => {
  await Promise.all([stack.stop(), bank.standIn.close()]);
  await Promise.all(servers.map((server) => server.close()));
  proxy.close();
  rmSync(root, { recursive: true });
});

const operator = stack.as(OPERATOR);
const hold = async () => (await operator.get('/v1/hold')).json;
const lift = () => operator.post('/v1/hold/lift');
const valueOf = async (url: string, sql: string) =>
  Object.values((await query(url, sql)).rows[0])[0];

/** The first call after a failover may meet a connection that has broken. */
const approveAgain = (run: object) =>
  until(async () => {
    const reply = await approve(stack, run);
    return reply.run_id && reply;
  });

/** Starts a server on a base backup of the primary. `prepare` says how it recovers. */
async function copyPrimary(prepare: (cluster: string) => Promise<void> | void, ...flags: string[]) {
  const copy = join(root, String(servers.length));
  const cluster = join(copy, 'cluster');
  mkdirSync(copy);
  writeFileSync(join(copy, 'password'), readFileSync(join(folder, 'password')));
  const backup = ['--dbname', primary.url, '--pgdata', cluster, '--checkpoint=fast', '--no-sync'];
  await execa('pg_basebackup', [...backup, ...flags]);
  await prepare(cluster);
  const server = await startPostgres(copy);
  servers.push(server);
  return {
    server,
    /** The primary dies, and its clients are led to this server. */
    async takeOver() {
      await primary.kill();
      await query(server.url, 'SELECT pg_promote() WHERE pg_is_in_recovery()');
      [primary, folder, proxy.targetPort] = [server, copy, portOf(server)];
    },
  };
}

async function startStandby() {
  const standby = await copyPrimary(() => {}, '--write-recovery-conf');
  const { url } = standby.server;
  return {
    ...standby,
    async catchUp() {
      const lsn = await valueOf(primary.url, 'SELECT pg_current_wal_flush_lsn()');
      await until(() => valueOf(url, `SELECT pg_last_wal_replay_lsn() >= '${lsn}'`));
    },
    async disconnect() {
      await query(url, `ALTER SYSTEM SET primary_conninfo = ''`);
      await query(url, 'SELECT pg_reload_conf()');
      await until(() => valueOf(url, 'SELECT count(*) = 0 FROM pg_stat_wal_receiver'));
    },
  };
}

test('a restart, a crash and a full vacuum are no restore', async () => {
  const run = await startTransfer(stack);
  await primary.restart();
  await primary.kill();
  await primary.start();
  await query(urlOf('interlock'), 'VACUUM (FULL, FREEZE) runtime.identity');
  expect((await approveAgain(run)).status).toBe('completed');
  expect(await hold()).toEqual({ held: false });
});

describe('a dump', () => {
  const [dump, restore] = blocksOf('restore.md', 'sh');
  const shell = (commands: string, env: object) =>
    execa('sh', ['-ec', `interlock() { node ${CLI} "$@"; }\n${commands}`], {
      env,
      cwd: root,
    } as any);

  /** Restores the dump under the database's own name, in the same cluster. */
  async function restoreDump(commands: string) {
    await Promise.all([stack.runtimes[0].kill(), stack.catalogue.kill()]);
    await query(primary.url, 'DROP DATABASE interlock WITH (FORCE)');
    await query(primary.url, 'CREATE DATABASE interlock');
    await shell(commands, { DATABASE_URL: urlOf('interlock') });
    await Promise.all([stack.runtimes[0].start(), stack.catalogue.start()]);
  }

  test('that lost a child starts it again under the same keys, so nothing is paid twice', async () => {
    const childOf = async (parent: any, reason: string) => {
      const { children } = await operator.waitFor(parent.run_id, (run) => run.children);
      return operator.waitFor(children[0].run_id, (run) => run.decision?.reason === reason);
    };
    const parent = await startTransfer(stack, 'parent');
    await shell(dump, { DATABASE_URL: urlOf('interlock') });
    await approve(stack, parent);
    expect((await approve(stack, await childOf(parent, 'approval'))).status).toBe('completed');
    await restoreDump(restore);
    expect((await approveAgain(parent)).decision).toMatchObject(HELD);

    await lift();
    const debit = await childOf(parent, 'outcome_unknown');
    expect(debit.decision.failure.code).toBe('HTTP_422');
    const credit = await approve(stack, (await operator.move(debit, 'confirm_done')).json);
    expect((await operator.move(credit, 'confirm_done')).json.status).toBe('completed');
    await operator.waitFor(parent.run_id, ({ status }) => status === 'completed');
    const keys = bank.standIn.requests.slice(-4).map(({ headers }) => headers['idempotency-key']);
    expect(keys.slice(2)).toEqual(keys.slice(0, 2));
    expect(bank.sentBy(parent)).toEqual(['debit', 'credit', 'debit', 'credit']);
  });

  test('holds a credit that was approved after it, and leaves the debit alone', async () => {
    const [run, overlooked] = [await startTransfer(stack), await startTransfer(stack)];
    await shell(dump, { DATABASE_URL: urlOf('interlock') });
    for (const each of [run, overlooked]) await approve(stack, each);
    await restoreDump(restore.replace(/^interlock hold declare.*/m, ''));

    const held = await approveAgain(run);
    expect(held.decision).toMatchObject(HELD);
    expect(await hold()).toMatchObject({ held: true, cause: 'copy', waiting_runs: 1 });
    expect((await operator.move(held, 'confirm_done')).json.status).toBe('completed');
    expect(bank.sentBy(run)).toEqual(['debit', 'credit']);

    // Nobody settles this one before the lift, so the bank refuses its key.
    await lift();
    const refused = await approveAgain(overlooked);
    expect(refused.decision).toMatchObject({ reason: HELD.reason, failure: { code: 'HTTP_422' } });
    expect((await operator.move(refused, 'confirm_done')).json.status).toBe('completed');
    expect(bank.sentBy(overlooked)).toEqual(['debit', 'credit', 'credit']);
  });

  test('is held again when it is restored a second time, as the manual says', async () => {
    const { hold_id } = await hold();
    await restoreDump(restore);
    const again = await until(async () => (await hold()).held && hold());
    expect(again.cause).toBe('declared');
    expect((await operator.post('/v1/hold/lift', { hold_id })).status).toBe(404);
    expect((await lift()).json.held).toBe(false);
  });
});

test('a runtime that stays up through a promotion sends no write again', async () => {
  const standby = await startStandby();
  const [paid, inFlight] = [await startTransfer(stack), await startTransfer(stack)];
  await standby.catchUp();
  await standby.disconnect();
  await approve(stack, paid);
  const { promise: promoted, resolve } = withResolvers();
  const { standIn } = bank;
  standIn.on('POST /credit', () => promoted.then(() => ({})), {});
  const credits = standIn.received('POST /credit').length;
  await stack.as(approver('a')).move(inFlight, 'approve', { wait: 0 });
  await standIn.waitFor('POST /credit', credits + 1);
  const { pid } = stack.runtimes[0];
  await standby.takeOver();
  resolve();

  for (const run of [paid, inFlight]) {
    expect((await approveAgain(run)).decision).toMatchObject(HELD);
    expect(bank.sentBy(run)).toEqual(['debit', 'credit']);
  }
  expect(await hold()).toMatchObject({ held: true, cause: 'promotion' });
  expect((await approve(stack, await startTransfer(stack))).status).toBe('completed');
  expect(stack.runtimes[0].pid).toBe(pid);
});

describe('with failover: synchronous', () => {
  test('a promotion holds nothing', async () => {
    await lift();
    const { hold_id } = await hold();
    const text = stringify({ ...settings, database: { failover: 'synchronous' } });
    writeFiles({ 'interlock.yaml': text }, stack.dir);
    await stack.runtimes[0].restart();
    const standby = await startStandby();
    const run = await until(async () => {
      const started = await startTransfer(stack);
      return started.run_id && started;
    });
    await standby.catchUp();
    await standby.takeOver();
    expect((await approveAgain(run)).status).toBe('completed');
    expect(await hold()).toMatchObject({ held: false, hold_id });
  });

  test('a point-in-time recovery is still held', async () => {
    let run: any;
    const recovered = await copyPrimary(async (cluster) => {
      run = await startTransfer(stack);
      await query(primary.url, `SELECT pg_create_restore_point('at_the_gate')`);
      await approve(stack, run);
      await query(primary.url, 'SELECT pg_switch_wal()');
      const wal = (path: string) => join(path, 'pg_wal');
      cpSync(wal(join(folder, 'cluster')), wal(cluster), { recursive: true });
      writeFileSync(join(cluster, 'recovery.signal'), '');
      appendFileSync(
        join(cluster, 'postgresql.auto.conf'),
        `restore_command = 'false'\nrecovery_target_name = 'at_the_gate'\n`,
      );
    });
    const { url } = recovered.server;
    await until(() => valueOf(url, `SELECT pg_get_wal_replay_pause_state() = 'paused'`));
    await recovered.takeOver();
    expect((await approveAgain(run)).decision).toMatchObject(HELD);
    expect(await hold()).toMatchObject({ held: true, cause: 'recovery' });
  });
});

test('a dump of 0.1.0 is held if that is declared before any runtime starts', async () => {
  await Promise.all([stack.runtimes[0].kill(), stack.catalogue.kill()]);
  await query(primary.url, 'DROP DATABASE interlock WITH (FORCE)');
  await query(primary.url, 'CREATE DATABASE interlock');
  const DATABASE_URL = urlOf('interlock');
  await query(DATABASE_URL, readFileSync(new URL('0.1.0.sql', FIXTURES), 'utf8'));
  expect((await runCli(['hold', 'declare'], { env: { DATABASE_URL } })).exitCode).toBe(0);
  const sent = bank.standIn.requests.length;
  await Promise.all([stack.runtimes[0].start(), stack.catalogue.start()]);
  await until(async () => (await hold()).held);

  for (const name of ['b', 'a']) {
    const { runs } = (await stack.as(approver(name)).get('/v1/runs?awaiting=me')).json;
    for (const run of runs) await stack.as(approver(name)).move(run, 'approve');
  }
  const { runs } = (await stack.as(TELLER).get('/v1/runs?error=HELD_AFTER_RESTORE')).json;
  expect(runs).toHaveLength(2);
  expect(bank.standIn.requests).toHaveLength(sent);
});

function withResolvers() {
  let resolve!: () => void;
  return { promise: new Promise<void>((done) => (resolve = done)), resolve };
}
