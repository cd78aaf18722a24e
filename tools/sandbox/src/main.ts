import { program } from 'commander';
import { startSandbox } from './sandbox';

const options = program
  .name('sandbox')
  .description('A small bank, its partners, a search service and a stand-in for a model.')
  .option('--host <address>', 'where it listens', '127.0.0.1')
  .option('--port <port>', 'the HTTP port; 0 picks a free one', Number, 7410)
  .option('--grpc-port <port>', "the ledger's gRPC port; 0 picks a free one", Number, 7411)
  .option('--webhooks <url>', "Interlock's address, for the partners' webhooks")
  .parse()
  .opts<{ host: string; port: number; grpcPort: number; webhooks?: string }>();

const sandbox = await startSandbox({ ...options, partnersAct: true }).catch((error: Error) =>
  program.error(`The sandbox could not start: ${error.message}`),
);
if (options.webhooks) sandbox.sendWebhooksTo(options.webhooks);
console.log(`ready ${sandbox.url} ${sandbox.grpcUrl}`);

// A parent process is told where the sandbox listens, and later says where Interlock does. When the
// parent ends, the sandbox closes.
process.send?.(sandbox.env);
process.on('message', (url: string) => sandbox.sendWebhooksTo(url));
process.on('disconnect', () => void sandbox.close());
