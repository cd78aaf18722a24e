/** What a run knows of the restores of the database that it was stored in. */
export interface Restore {
  /** When the latest one was found. It names that restore. */
  readonly foundAt: number;
  /** Its writes, compensations and child starts wait for an operator. */
  readonly held: boolean;
  /** The latest restore's hold has been lifted. A run that has `diverged` is still held. */
  readonly lifted?: boolean;
  /** Events may have been lost, so a write that fails now may have applied before the restore. */
  readonly doubted?: boolean;
  /** While held, it left the way that its lost events may have gone. See `divergence.ts`. */
  readonly diverged?: boolean;
  /** How many children it had started. They were restored with it. */
  readonly children: number;
}
