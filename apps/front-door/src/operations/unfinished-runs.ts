import type { ApplyResult, UnfinishedRuns } from '@interlock/api';
import type { internal } from '@interlock/proto';
import { ServiceError } from '@interlock/service';
import { type Backends, SAFE } from './backends';

const COUNTING = { ...SAFE, timeoutMs: 20_000 };

/**
 * Completes an apply's result with what only the runtime knows. The apply has been committed by now,
 * so a failure to count is a warning, placed at the start of `file`.
 */
export async function withUnfinishedRuns(
  { resultJson, tightening }: internal.ApplyResponse,
  { runtime }: Backends,
  file: string,
): Promise<string> {
  if (!tightening) return resultJson;
  const result = JSON.parse(resultJson) as ApplyResult;
  try {
    const { json } = await runtime.countUnfinishedRuns(tightening, COUNTING);
    result.unfinished_runs = JSON.parse(json) as UnfinishedRuns[];
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    result.warnings.push({
      file,
      line: 1,
      column: 1,
      severity: 'warning',
      code: 'RUNS_NOT_COUNTED',
      message: `there may be unfinished runs on versions that lack the controls of ${tightening.owners.join(', ')}: ${error.message}`,
    });
  }
  return JSON.stringify(result);
}
