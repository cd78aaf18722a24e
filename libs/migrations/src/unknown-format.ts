/**
 * Stored data that only a later release can read. It is valid, so it must not be repaired or
 * skipped.
 */
export class UnknownFormat extends Error {}
