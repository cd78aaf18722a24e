/** SQLSTATEs: connection faults, a server that is stopping or starting, full, or now a standby. */
const SERVER_STATES = /^(08...|57P0[1235]|53300|25006)$/;
const SOCKET_FAULTS = /^(ECONN[A-Z]+|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN)$/;

/** pg and pg-pool give these no code. */
const DRIVER_MESSAGES =
  /^(Connection terminated|timeout exceeded when trying to connect|timeout expired|Query read timeout|Client (has encountered a connection error|was closed))/;

/**
 * Whether the connection failed, as opposed to the statement. After such an error, a write may or
 * may not have been committed.
 */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code = '', syscall, message } = error as NodeJS.ErrnoException;
  const isMissingSocket = code === 'ENOENT' && syscall === 'connect';
  return (
    SERVER_STATES.test(code) ||
    SOCKET_FAULTS.test(code) ||
    isMissingSocket ||
    DRIVER_MESSAGES.test(message)
  );
}
