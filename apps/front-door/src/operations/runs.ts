import { randomUUID } from 'node:crypto';
import { RunList, RunStatus, RunView } from '@interlock/api';
import { quote } from '@interlock/json';
import * as z from 'zod';
import { awaitRest } from './await-rest';
import { SAFE } from './backends';
import { Count, Name, paging, UserObject, Wait } from './fields';
import { goalLimit, goalRequestLimit, withinSize } from './limits';
import { unary } from './operation';

const DEFAULT_WAIT_SECONDS = 30;

const wait = Wait.describe('Seconds to wait for the run to rest. 30 unless set.');

export const startRun = unary({
  summary: 'Start a run',
  rpc: 'RunService/StartRun',
  method: 'POST',
  path: '/v1/runs',
  size: goalRequestLimit,
  request: z.strictObject({
    route_id: Name,
    route_version: Count.optional().describe('Refuse the start unless this version is active.'),
    goal: UserObject,
    session_id: Name.optional().describe('Makes the run a turn of this session.'),
    idempotency_key: Name.optional().describe('The same key and request give the same run.'),
    wait,
  }),
  reply: RunView,
  async answer(input, call) {
    withinSize('The goal', input.goal.json, goalLimit(call.limits));
    const request = {
      caller: call.caller,
      routeId: input.route_id,
      routeVersion: input.route_version,
      goalJson: input.goal.json,
      goalFromAgent: call.fromAgent,
      sessionId: input.session_id,
      // With a key, a start that is sent again to another replica cannot make a second run.
      idempotencyKey: input.idempotency_key ?? randomUUID(),
    };
    return awaitRest(call, input.wait ?? DEFAULT_WAIT_SECONDS, (waitMs) =>
      call.backends.runtime.startRun({ waitMs, ...request }, SAFE),
    );
  },
});

export const getRun = unary({
  summary: 'Read a run',
  rpc: 'RunService/GetRun',
  method: 'GET',
  path: '/v1/runs/{run_id}',
  request: z.strictObject({
    run_id: Name,
    wait: Wait.describe('Seconds to wait for the run to rest. 0 unless set.'),
  }),
  reply: RunView,
  answer: ({ run_id, wait = 0 }, call) =>
    awaitRest(call, wait, (waitMs) =>
      call.backends.runtime.getRun({ caller: call.caller, runId: run_id, waitMs }, SAFE),
    ),
});

export const listRuns = unary({
  summary: 'List the runs that the caller may see, newest first',
  rpc: 'RunService/ListRuns',
  method: 'GET',
  path: '/v1/runs',
  request: z.strictObject({
    route_id: Name.optional(),
    status: RunStatus.optional(),
    session_id: Name.optional(),
    awaiting: z.literal('me').optional().describe('Only runs in which the caller can move now.'),
    ...paging(200),
  }),
  reply: RunList,
  answer: (input, { caller, backends }) =>
    backends.runtime.listRuns(
      {
        caller,
        routeId: input.route_id,
        status: input.status,
        sessionId: input.session_id,
        awaitingCaller: input.awaiting === 'me',
        pageSize: input.page_size,
        pageToken: input.page_token,
      },
      SAFE,
    ),
});

export const submitMove = unary({
  summary: 'Make a move',
  rpc: 'RunService/SubmitMove',
  method: 'POST',
  path: '/v1/runs/{run_id}/moves',
  size: goalRequestLimit,
  request: z.strictObject({
    run_id: Name,
    decision_id: Name,
    move: Name,
    arguments: UserObject.optional(),
    comment: z.string().max(16_384).optional(),
    wait,
  }),
  reply: RunView,
  async answer(input, call) {
    withinSize('The arguments object', input.arguments?.json ?? '', goalLimit(call.limits));
    const request = {
      caller: call.caller,
      runId: input.run_id,
      decisionId: input.decision_id,
      move: input.move,
      argumentsJson: input.arguments?.json,
      commentJson: input.comment && quote(input.comment),
    };
    return awaitRest(call, input.wait ?? DEFAULT_WAIT_SECONDS, (waitMs) =>
      call.backends.runtime.submitMove({ waitMs, ...request }, SAFE),
    );
  },
});

export const cancelRun = unary({
  summary: 'Cancel a run',
  rpc: 'RunService/CancelRun',
  method: 'POST',
  path: '/v1/runs/{run_id}/cancel',
  request: z.strictObject({ run_id: Name, wait }),
  reply: RunView,
  answer: ({ run_id, wait = DEFAULT_WAIT_SECONDS }, call) =>
    awaitRest(call, wait, (waitMs) =>
      call.backends.runtime.cancelRun({ caller: call.caller, runId: run_id, waitMs }, SAFE),
    ),
});

export const resumeRun = unary({
  summary: 'Resume a failed run at its failed step',
  rpc: 'RunService/ResumeRun',
  method: 'POST',
  path: '/v1/runs/{run_id}/resume',
  request: z.strictObject({ run_id: Name, wait }),
  reply: RunView,
  // Never sent twice: the run may have failed again by then, and would be resumed again.
  answer: ({ run_id, wait = DEFAULT_WAIT_SECONDS }, call) =>
    awaitRest(call, wait, (waitMs) =>
      call.backends.runtime.resumeRun({ caller: call.caller, runId: run_id, waitMs }),
    ),
});
