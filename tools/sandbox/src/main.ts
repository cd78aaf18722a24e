import { program } from 'commander';
import { startSandbox } from './sandbox';

const options = program
  .name('sandbox')
  .description('A small bank, a search service and a stand-in for a model, to try Interlock on.')
  .option('--host <address>', 'where it listens', '127.0.0.1')
  .option('--port <port>', 'the HTTP port; 0 picks a free one', Number, 7410)
  .option('--grpc-port <port>', "the ledger's gRPC port; 0 picks a free one", Number, 7411)
  .parse()
  .opts<{ host: string; port: number; grpcPort: number }>();

const sandbox = await startSandbox(options).catch((error: Error) =>
  program.error(`The sandbox could not start: ${error.message}`),
);
console.log(`ready ${sandbox.url} ${sandbox.grpcUrl}`);

// A parent process is told where the sandbox listens. When the parent ends, the sandbox closes.
process.send?.(sandbox.env);
process.on('disconnect', () => void sandbox.close());
