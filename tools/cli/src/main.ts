import { CommanderError } from 'commander';
import { EXIT } from './command-error';
import { buildProgram } from './program';

// The reader of the pipe, such as `head`, has closed it.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

const program = buildProgram();
let wantsJson = false;
program.hook('preAction', (_program, command) => {
  wantsJson = command.opts().json === true;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT.usage;
  else {
    const { reportFailure } = await import('./terminal/failures');
    process.exitCode = reportFailure(error, wantsJson);
  }
}
