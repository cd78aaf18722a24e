import { type Environment, SettingsError } from '@interlock/settings';

/** Turns a failure to listen into an error that names the setting. Other errors are unchanged. */
export function explainListenError(error: unknown, environment: Environment): unknown {
  // grpc-js keeps only the text of the system's error.
  const [reason, port] = /listen E[A-Z]+: .*?:(\d+)\b(?![.:])/.exec(String(error)) ?? [];
  const { httpAddress, grpcAddress, healthAddress, metricsAddress } = environment;
  const addresses = {
    GRPC: grpcAddress,
    HEALTH: healthAddress,
    METRICS: metricsAddress,
    HTTP: httpAddress,
  };
  const [name] =
    Object.entries(addresses).find(([, address]) => address?.port === Number(port)) ?? [];
  return name
    ? new SettingsError([`INVALID_SETTING INTERLOCK_${name}_ADDRESS cannot be used: ${reason}`])
    : error;
}
