import { createPublicKey, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { verifyExport } from '@interlock/history';
import { CommandError } from '../command-error';
import { linesOf } from '../files/lines';
import { readText, unreadable } from '../files/text';
import { path } from '../remote/api';
import { findServer, type RemoteOptions } from '../remote/server';
import { counted, dim, err, green, out } from '../terminal/print';

export async function exportRun(
  runId: string,
  options: RemoteOptions & { out?: string },
): Promise<void> {
  const api = await findServer(options).api();
  const target = path`/v1/runs/${runId}/export`;
  if (options.out === undefined) {
    // The signature covers the exact text, so it is escaped only where a person reads it.
    if (!process.stdout.isTTY) return pipeline(api.stream(target), process.stdout, { end: false });
    for await (const line of linesOf(api.stream(target))) out.line(line);
    return;
  }
  // A failed export must not replace a good one.
  const draft = `${options.out}.${randomUUID()}.part`;
  try {
    await pipeline(api.stream(target), createWriteStream(draft, { mode: 0o600 }));
    await rename(draft, options.out);
  } finally {
    await rm(draft, { force: true });
  }
  err.line(`Wrote ${options.out}`);
}

async function serverKey(options: RemoteOptions): Promise<string> {
  const api = await findServer(options).api();
  return (await api.get<{ public_key: string }>('/v1/audit/key')).public_key;
}

async function keyIn(file: string): Promise<string> {
  const pem = await readText(file);
  try {
    if (createPublicKey(pem).asymmetricKeyType === 'ed25519') return pem;
  } catch {
    // The error below is clearer than OpenSSL's.
  }
  throw new CommandError(
    'INVALID_KEY',
    `${file} holds no Ed25519 key in PEM form; \`interlock audit key\` prints the server's`,
  );
}

async function* textIn(file: string): AsyncGenerator<string> {
  const bytes = Readable.toWeb(
    file === '-' ? process.stdin : createReadStream(file),
  ) as ReadableStream<BufferSource>;
  try {
    yield* bytes.pipeThrough(new TextDecoderStream('utf-8', { fatal: true }));
  } catch (error) {
    throw unreadable(file, error);
  }
}

export async function verify(
  file: string,
  options: RemoteOptions & { key?: string },
): Promise<void> {
  const publicKey = await (options.key === undefined ? serverKey(options) : keyIn(options.key));
  const { runId, routeId, status, events, withheld, keyId } = await verifyExport(
    linesOf(textIn(file)),
    publicKey,
  );
  if (options.json) {
    const verified = { run_id: runId, route_id: routeId, status, events, withheld, key_id: keyId };
    return out.json(JSON.stringify(verified));
  }
  out.line(
    green('verified'),
    `run ${runId} of ${routeId}, ${status}:`,
    counted(events, 'event'),
    dim(`(key ${keyId})`),
  );
  if (withheld > 0) out.line(`Data was erased or redacted in ${counted(withheld, 'event')}.`);
}

export async function key(options: RemoteOptions): Promise<void> {
  out.block(await serverKey(options));
}

export async function erase(runId: string, options: RemoteOptions): Promise<void> {
  const api = await findServer(options).api();
  const { text } = await api.call(path`/v1/runs/${runId}/erase`, { body: {}, repeatable: true });
  if (options.json) out.json(text);
  else out.line(`Erased the data of run ${runId}. Its history still verifies.`);
}
