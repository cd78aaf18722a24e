import { Metadata } from '@grpc/grpc-js';

/** Text, or a Buffer under a name that ends in `-bin`. `undefined` and `null` are not sent. */
export type CallMetadata = Readonly<Record<string, string | Buffer | undefined | null>>;

const SET_BY_OPTION = new Map([
  ['authorization', 'token'],
  ['interlock-namespace', 'namespace'],
]);

/** grpc-js would overwrite these, or HTTP/2 would fail the call as if the server were away. */
const SET_BY_TRANSPORT =
  /^(.*:.*|grpc-(?!trace-bin$|tags-bin$).*|content-(type|length)|accept-encoding|te|user-agent|host|(proxy-)?connection|keep-alive|transfer-encoding|upgrade|http2-settings)$/;

function set(metadata: Metadata, name: string, value: CallMetadata[string]): void {
  const option = SET_BY_OPTION.get(name);
  if (name === 'idempotency-key') {
    throw new TypeError(`metadata cannot set "${name}"; use the request's \`idempotencyKey\``);
  }
  if (option) throw new TypeError(`metadata cannot set "${name}"; use the client's \`${option}\``);
  if (SET_BY_TRANSPORT.test(name)) {
    throw new TypeError(`metadata cannot set "${name}", which belongs to the transport`);
  }
  try {
    if (value === undefined || value === null) metadata.remove(name);
    else metadata.set(name, value);
  } catch {
    // The error of grpc-js quotes the value, which may be a secret.
    throw new TypeError(
      `metadata "${name}" needs a name of letters, digits, "-", "_" and ".", and a value of printable ASCII, or a Buffer if the name ends in -bin`,
    );
  }
}

/** A copy of `base`, in which these entries replace any of the same name. */
export function metadataWith(base: Metadata, entries: CallMetadata = {}): Metadata {
  const metadata = base.clone();
  for (const [name, value] of Object.entries(entries)) set(metadata, name.toLowerCase(), value);
  return metadata;
}
