import { resolve, sep } from 'node:path';
import ts from 'typescript';
import { executorOf } from './executor.js';

/** @type {() => ts.ParsedCommandLine} */
const readTsconfig = () =>
  ts.getParsedCommandLineOfConfigFile(resolve('tsconfig.json'), undefined, {
    ...ts.sys,
    onUnRecoverableConfigFileDiagnostic({ messageText }) {
      throw new Error(ts.flattenDiagnosticMessageText(messageText, '\n'));
    },
  });

/** What `tsc` reports, for a project's own files. The libraries that it imports have their own target. */
export const { single, batch } = executorOf((projects) => {
  const roots = projects.map(({ root }) => root);
  const { options, fileNames, errors } = readTsconfig();
  const filesOf = (root) =>
    fileNames.filter((name) => resolve(name).startsWith(resolve(root) + sep));
  const host = ts.createCompilerHost(options);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  const program = ts.createProgram({ rootNames: roots.flatMap(filesOf), options, host });
  const shared = [...errors, ...program.getOptionsDiagnostics(), ...program.getGlobalDiagnostics()];

  return roots.map((root) => {
    const files = filesOf(root).map((name) => program.getSourceFile(name));
    if (files.length === 0) return `tsconfig.json includes no file of ${root}\n`;
    const own = files.flatMap((file) => [
      ...program.getSyntacticDiagnostics(file),
      ...program.getSemanticDiagnostics(file),
    ]);
    return ts.formatDiagnostics([...shared, ...own], host);
  });
});
