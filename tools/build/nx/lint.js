import { resolve, sep } from 'node:path';
import { ESLint } from 'eslint';
import { execa } from 'execa';
import { executorOf } from './executor.js';

/** Any message fails its project, a warning too. */
export const { single, batch } = executorOf(async (projects) => {
  const roots = projects.map(({ root }) => root);
  const ignored = projects
    .flatMap(({ options }) => options.ignore ?? [])
    .filter((folder) => !roots.includes(folder))
    .map((folder) => `--ignore-pattern=${folder}`);

  // Called through ESLint's API, Nx's boundary rule would read the whole graph again for each file.
  const run = await execa('eslint', [...roots, ...ignored, '--format=json'], {
    preferLocal: true,
    reject: false,
  });
  // Exit code 1 means that it found problems. Any other failure means that it could not lint.
  if (run.failed && run.exitCode !== 1) throw run;
  const results = JSON.parse(run.stdout);

  const projectOf = ({ filePath }) =>
    roots.find((root) => root !== '.' && filePath.startsWith(resolve(root) + sep)) ?? '.';
  const formatter = await new ESLint().loadFormatter('stylish');
  return Promise.all(
    roots.map((root) => formatter.format(results.filter((result) => projectOf(result) === root))),
  );
});
