import { describe, expect, test } from 'vitest';
import {
  APPROVE,
  fileOf,
  PAID,
  payoutPlan,
  report,
  scored,
  WITH_CHILD,
  WITH_LOOP,
} from './testing/payout';

function problemsOf(lines, plan?) {
  const { problems, results } = report(fileOf(lines), plan);
  return [...problems, ...results.flatMap((result) => result.problems)];
}
const summary = (lines, plan?) =>
  problemsOf(lines, plan).map(({ line, code, message }) => `${line}: ${code} ${message}`);

const COMPLETED = 'expect: { status: completed }';

describe('a scenario passes when', () => {
  test('one failure stands for all the retries of its minute', () => {
    const lines = [
      'replies: { score: { fail: throttled } }',
      'expect: { status: failed, error: HTTP_429 }',
    ];
    expect(summary(lines)).toEqual([]);
  });

  test("it says what a child's call answered, for a control of the parent", () => {
    const plan = payoutPlan(
      ['  - id: score', '  - { id: welcome, tool: welcome }\n  - id: score'],
      ['url: /pay }', 'url: /pay }\ncontrols: { after: [{ tool: audit, require: reply.ok }] }'],
      ['workflow_id: greeting', 'workflow_id: greeting\ntool_manifest: payout'],
      ['stages: [{ id: greet', 'stages: [{ id: audit, tool: audit }, { id: greet'],
    );
    const child = (ok) =>
      `  welcome: { child: completed, called: [{ tool: audit, sent: {}, reply: { ok: ${ok} } }] }`;
    expect(summary([...scored(1), child(true), ...PAID, COMPLETED], plan)).toEqual([]);
    const refused = 'expect: { status: failed, error: CONTROL_VIOLATED }';
    expect(summary([...scored(1), child(false), refused], plan)).toEqual([]);
  });

  test('the path, the requests and the result are as it says', () => {
    const lines = [
      ...scored(90),
      ...PAID,
      `moves: [${APPROVE}]`,
      'expect:',
      '  status: completed',
      '  path: [score, review (approve), pay, confirm]',
      '  result: Paid.',
      '  requests: { pay: { url: POST /pay, body: { amount: 10.10 } } }',
    ];
    expect(summary(lines)).toEqual([]);
  });

  test.each([
    ['[{ wait: 47h }]', 'waiting'],
    ['[{ wait: 47h }, { wait: 1h }]', 'rejected'],
    ['[{ action: cancel }]', 'cancelled'],
    ['[{ move: approve, by: stranger, refused: NOT_FOUND }]', 'waiting'],
  ])('the moves %s leave a two-day gate %s', (moves, status) => {
    expect(summary([...scored(90), `moves: ${moves}`, `expect: { status: ${status} }`])).toEqual(
      [],
    );
  });

  test("backoffs pass in no time, yet count towards the run's time limit", () => {
    const slow: [string, string] = [
      'url: /score }',
      'url: /score }\nretry: { attempts: 9, backoff: 10s }',
    ];
    const plan = payoutPlan(slow, ['route: payout', 'route: payout\nlimits: { timeout: 2s }']);
    const lines = ['replies: { score: { fail: no_reply } }'];
    expect(summary([...lines, 'expect: { status: failed, error: RUN_TIMEOUT }'], plan)).toEqual([]);
  });

  test('an operator settles an unknown outcome, and resumes a failed run', () => {
    const lines = [
      'replies:',
      '  score: [{ fail: refused }, { body: { points: 1 } }]',
      '  pay: { fail: no_reply }',
      '  confirm: { answer: Paid. }',
      'moves:',
      '  - { action: resume, by: operator-1, roles: [operator] }',
      '  - { move: confirm_done, by: operator-1, roles: [operator] }',
    ];
    expect(summary([...lines, COMPLETED])).toEqual([]);
  });

  test('a waiting child is cancelled with its parent', () => {
    const lines = [...scored(1), PAID[0], '  welcome: { child: waiting }'];
    const rest = ['moves: [{ action: cancel }]', 'expect: { status: cancelled }'];
    expect(summary([...lines, ...rest], payoutPlan(WITH_CHILD))).toEqual([]);
  });

  test('replies and requests of a loop name their item', () => {
    const lines = [
      ...scored(1),
      ...PAID,
      '  audit: [{ item: 1, fail: no_reply }, { body: {}, times: 3 }]',
      'expect:',
      '  status: completed',
      '  requests: { audit: [{ item: 2 }, { item: 1 }, { item: 1 }, { item: 0 }] }',
    ];
    expect(summary(lines, payoutPlan(WITH_LOOP))).toEqual([]);
  });
});

describe('a scenario fails, at the line at fault, for', () => {
  test.each([
    [
      'an unknown stage',
      ['replies:', '  scoer: { body: {} }', COMPLETED],
      '6: UNKNOWN_STAGE payout has no stage "scoer"; did you mean "score"?',
    ],
    [
      'an unknown stage that should make no request',
      [...scored(90), 'expect: { status: waiting, requests: { paay: [] } }'],
      '7: UNKNOWN_STAGE payout has no stage "paay"; did you mean "pay"?',
    ],
    [
      'an unused reply',
      [...scored(90), PAID[0], 'expect: { status: waiting }'],
      '7: UNUSED_REPLY the run never asked for this reply of pay',
    ],
    [
      'a missing reply',
      [...scored(1), COMPLETED],
      '5: MISSING_REPLY the run calls pay, which has no reply left; add one with "body" or "fail"',
    ],
    [
      'a reply of the wrong kind',
      ['replies:', '  score: { answer: high }', COMPLETED],
      '6: WRONG_REPLY this reply cannot answer the http call of score; give one with "body" or "fail"',
    ],
    [
      'a reply of two kinds',
      ['replies:', '  score: { body: {}, stdout: x }', COMPLETED],
      '6: INVALID_VALUE "stdout" cannot go with "body"',
    ],
    [
      'a misspelt key',
      ['expect: { status: waiting, pth: [] }'],
      '5: UNKNOWN_KEY "pth" is not a key here; did you mean "path"?',
    ],
    [
      'a refused move',
      [...scored(90), 'moves:', '  - { move: aprove, by: a, roles: [reviewer] }', COMPLETED],
      '8: MOVE_REFUSED aprove, made while the run was waiting at review, was refused with INVALID_MOVE',
    ],
    [
      'a move that should have been refused',
      [...scored(90), 'moves: [{ action: cancel, refused: FORBIDDEN }]', COMPLETED],
      '7: MOVE_ACCEPTED',
    ],
    [
      'another status, with the reason',
      ['replies: { score: { fail: refused } }', COMPLETED],
      '6: MISMATCH status should be completed, but is failed (REFUSED: ',
    ],
    [
      'a request that should not be made',
      [...scored(1), ...PAID, 'expect: { status: completed, requests: { pay: [] } }'],
      '9: MISMATCH pay should make 0 request(s), but made 1',
    ],
    [
      'words that a prompt should lack',
      [
        ...scored(1),
        ...PAID,
        'expect: { status: completed, requests: { confirm: { prompt_lacks: [points] } } }',
      ],
      '9: MISMATCH the prompt of confirm has "points"',
    ],
  ])('%s', (_, lines, problem) => {
    expect(summary(lines)).toEqual([expect.stringContaining(problem)]);
  });

  test('another path or other digits, shown as a diff', () => {
    const expected =
      'path: [score, review, pay, confirm], requests: { pay: { body: { amount: 10.1 } } }';
    const problems = problemsOf([
      ...scored(1),
      ...PAID,
      `expect: { status: completed, ${expected} }`,
    ]);
    expect(problems.map(({ diff }) => diff?.split('\n'))).toEqual([
      ['  score', '- review', '  pay', '  confirm'],
      ['  {', '-   "amount": 10.1', '+   "amount": 10.10', '  }'],
    ]);
  });

  test('an unknown route', () => {
    const { text, path } = fileOf([COMPLETED]);
    expect(report({ path, text: text.replace('payout', 'payot') }).problems).toMatchObject([
      { file: path, line: 1, code: 'UNKNOWN_ROUTE', message: expect.stringContaining('"payout"?') },
    ]);
  });
});

describe('coverage', () => {
  test('names each branch case, move and timeout that no scenario takes', () => {
    expect(report(fileOf([...scored(1), ...PAID, COMPLETED])).coverage).toEqual([
      {
        route: 'payout',
        total: 8,
        missing: ['score [true]', 'review [approve]', 'review [reject]', 'review [timeout]'],
      },
    ]);
  });

  test('counts nothing from a scenario that fails', () => {
    const [{ total, missing }] = report(fileOf([...scored(90), COMPLETED])).coverage;
    expect(missing).toHaveLength(total);
  });
});
