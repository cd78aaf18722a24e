export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

export const signalDocument = (signal) => ({ signal, senders: { roles: ['network'] } });
