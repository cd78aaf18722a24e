import { ServiceError } from '@interlock/service';

/** Also for a run that the caller may not see, so that they cannot learn that it exists. */
export const noSuchRun = (): ServiceError => new ServiceError('NOT_FOUND', 'There is no such run.');

export const sessionBusy = (): ServiceError =>
  new ServiceError('SESSION_BUSY', 'Another turn of this session has not ended yet.');
