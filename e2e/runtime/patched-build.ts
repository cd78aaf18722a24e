import { rmSync, symlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageRoot } from '@interlock/dev-stack';
import { build } from 'esbuild';
import { writeFiles } from '../harness';

export interface Patch {
  /** The folder of the source that is changed, from the root of the project. */
  folder: string;
  from: string | RegExp;
  to: string;
}

const REDIRECT = `
  import { existsSync } from 'node:fs';
  const patched = new URL('main.mjs', import.meta.url);
  export const resolve = (specifier, context, next) =>
    next(!context.parentURL && existsSync(patched) ? patched.href : specifier, context);`;

/** Stands for a later release. A runtime with this `env` runs it from its first start after `build`. */
export function patchedRuntime() {
  const root = packageRoot();
  const dir = writeFiles({
    'redirect.mjs': REDIRECT,
    'register.mjs': `(await import('node:module')).register('./redirect.mjs', import.meta.url);`,
  });
  symlinkSync(join(root, 'node_modules'), join(dir, 'node_modules'));
  return {
    env: { NODE_OPTIONS: `--import=${pathToFileURL(join(dir, 'register.mjs'))}` },
    remove: () => rmSync(dir, { recursive: true }),
    build: (patches: Patch[]) =>
      build({
        entryPoints: [join(root, 'apps/runtime/src/main.ts')],
        outfile: join(dir, 'main.mjs'),
        bundle: true,
        packages: 'external',
        platform: 'node',
        format: 'esm',
        target: 'node20',
        plugins: [
          {
            name: 'patches',
            setup: (bundler) =>
              bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
                const contents = patches
                  .filter(({ folder }) => path.startsWith(join(root, folder)))
                  .reduce(
                    (text, { from, to }) => text.replace(from, to),
                    await readFile(path, 'utf8'),
                  );
                return { contents, loader: 'ts' };
              }),
          },
        ],
      }),
  };
}
