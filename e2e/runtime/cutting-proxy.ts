import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';

/** Stands between a service and the test's Postgres, and can lose the reply to one statement. */
export async function startCuttingProxy() {
  const proxy = {
    port: 0,
    targetPort: 0,
    /** The next statement that holds this text is committed, and its connection is then cut. */
    cutAfter: undefined as string | undefined,
    close: () => void server.close(),
  };
  const server = createServer({ noDelay: true }, (client) => {
    const postgres = connect({ port: proxy.targetPort, host: '127.0.0.1', noDelay: true });
    const cut = () => [client, postgres].forEach((socket) => socket.destroy());
    let isDoomed = false;
    client.on('data', (bytes) => {
      if (proxy.cutAfter && bytes.includes(proxy.cutAfter)) {
        proxy.cutAfter = undefined;
        isDoomed = true;
      }
      postgres.write(bytes);
    });
    const READY_FOR_QUERY = 'Z\0\0\0\x05I';
    postgres.on('data', (bytes) => {
      if (!isDoomed) client.write(bytes);
      else if (bytes.includes(READY_FOR_QUERY)) cut();
    });
    for (const socket of [client, postgres]) socket.on('error', cut).on('close', cut);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxy.port = (server.address() as AddressInfo).port;
  return proxy;
}
