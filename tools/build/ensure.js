// Installs and builds what is missing. It runs before any package exists, so it imports only Node.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** @type {(path: string) => { version: string, dependencies: object, devDependencies: object }} */
const readManifest = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** @type {(dependency: [string, string]) => boolean} */
function isInstalled([name, version]) {
  const path = `node_modules/${name}/package.json`;
  return existsSync(path) && readManifest(path).version === version;
}

/** @type {(label: string, command: string) => void} */
function step(label, command) {
  console.error(label);
  const { status, stdout, stderr } = spawnSync(command, { shell: true, encoding: 'utf8' });
  if (status === 0) return;
  console.error(stdout, stderr);
  process.exit(status ?? 1);
}

const { dependencies, devDependencies } = readManifest('package.json');
if (!Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  step('Installing packages…', 'npm ci --include=dev');
}
step('Building…', 'npm run build');
