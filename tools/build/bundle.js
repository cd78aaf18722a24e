// Bundles a project's `src/main.ts` with the workspace libraries that it imports.
import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

const [projectRoot, outdir] = process.argv.slice(2);
if (!projectRoot || !outdir) throw new Error('usage: bundle.js PROJECT_ROOT OUT_DIR');

await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: [`${projectRoot}/src/main.ts`],
  outdir,
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  sourcemap: 'linked',
  sourcesContent: false,
  logLevel: 'warning',
});
