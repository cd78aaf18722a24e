// `bug.mjs add` puts a rounding bug into the app, so that its tests fail. `remove` takes it out.
import { readFileSync, writeFileSync } from 'node:fs';

const rounding = { add: 'Math.floor', remove: 'Math.round' }[process.argv[2]];
if (!rounding) {
  console.error('usage: bug.mjs add|remove');
  process.exit(2);
}

const source = new URL('../src/price.mjs', import.meta.url);
writeFileSync(source, readFileSync(source, 'utf8').replace(/Math\.\w+/, rounding));
