/** Stored data that only a later release can read. It is sound, so nothing may mend or skip it. */
export class UnknownFormat extends Error {}
