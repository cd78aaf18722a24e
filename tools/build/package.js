// Builds a library into a folder that `npm pack` can take: libs/<name>/dist. What its
// package.template.json depends on stays an import; other workspace libraries are bundled in.
import { copyFile, readFile, rm, writeFile } from 'node:fs/promises';
import { generateDtsBundle } from 'dts-bundle-generator';
import { build } from 'esbuild';

const [library] = process.argv.slice(2);
if (!library) throw new Error('usage: package.js LIBRARY_ROOT');

const readManifest = async (path) => JSON.parse(await readFile(path, 'utf8'));
const { version, license, engines } = await readManifest('package.json');
const template = await readManifest(`${library}/package.template.json`);
const external = Object.keys({ ...template.dependencies, ...template.peerDependencies });
const [entry, outdir] = [`${library}/src/index.ts`, `${library}/dist`];

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: [entry],
  outdir,
  external,
  bundle: true,
  metafile: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
});
const stowaway = Object.keys(metafile.inputs).find((path) => path.includes('node_modules'));
if (stowaway) throw new Error(`${stowaway} is imported, but is no dependency of ${template.name}`);

const [types] = generateDtsBundle(
  [{ filePath: entry, output: { noBanner: true, exportReferencedTypes: false } }],
  { preferredConfigPath: 'tsconfig.json', followSymlinks: false },
);
await writeFile(`${outdir}/index.d.ts`, types);
await copyFile('LICENSE', `${outdir}/LICENSE`);

const exports = { '.': { types: './index.d.ts', default: './index.js' } };
const manifest = { ...template, version, license, engines, type: 'module', exports };
await writeFile(`${outdir}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
