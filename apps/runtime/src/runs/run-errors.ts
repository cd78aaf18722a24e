import { ServiceError } from '@interlock/service';

/** Also for a run that the caller may not see, so that they cannot learn that it exists. */
export const noSuchRun = (): ServiceError => new ServiceError('NOT_FOUND', 'There is no such run.');

export const sessionBusy = (): ServiceError =>
  new ServiceError('SESSION_BUSY', 'Another turn of this session has not ended yet.');

export const scheduleBusy = (runId?: string): ServiceError =>
  new ServiceError(
    'SCHEDULE_BUSY',
    `The schedule has overlap: skip, and ${runId ? `its run ${runId}` : 'another of its runs'} has not ended yet.`,
  );
