import { expect, test } from 'vitest';
import { compile, Drive } from '../../interpreter/src/testing/drive';
import { failedSubject } from './failed-item';

test.each([undefined, 'parent:4:0'])(
  'a failed compensation names its item, under the prefix %s',
  (keyPrefix) => {
    const pay = {
      id: 'pay',
      tool: 'pay',
      for_each: '[10, 20, 30]',
      concurrency: 1,
      compensate: 'undo',
    };
    const plan = compile({
      tools: { pay: {}, undo: {} },
      stages: [pay, { id: 'review', type: 'human_gate' }],
    });
    const { run } = new Drive(plan, {}, { keyPrefix })
      .reply()
      .reply()
      .reply()
      .cancel()
      .fail('refused');
    expect(failedSubject(plan.workflow, run, run.wait).item).toBe(3);
  },
);
