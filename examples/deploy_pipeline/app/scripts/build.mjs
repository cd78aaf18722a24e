// The goal arrives on standard input. What this prints becomes the step's `json` output.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';

const { version } = await json(process.stdin);
const code = `export const version = '${version}';\n${readFileSync('src/price.mjs', 'utf8')}`;
const artifact = `dist/price-${version}.mjs`;

mkdirSync('dist', { recursive: true });
writeFileSync(artifact, code);
console.log(JSON.stringify({ artifact, sha256: createHash('sha256').update(code).digest('hex') }));
