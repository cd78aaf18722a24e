import { expect, it } from 'vitest';
import { readDocuments } from '../documents/read-documents';
import { Hydration } from '../hydration';
import { errorCodes, fileText, tool } from '../testing/files';

const read = (...documents) => readDocuments([{ path: 'f.yaml', text: fileText(documents) }]);
const stored = (version, ...documents) =>
  read(...documents).documents.map((each) => ({ ...each, version, digest: '' }));

/** Compiles a route that screens and pays, against a catalogue with two versions of each tool. */
function pinning(tools, first, second) {
  const stages = [
    { id: 's', tool: 'screen' },
    { id: 'p', tool: 'pay' },
  ];
  const reading = read({ route: 'r', stages, tool_manifest: 'm' }, { manifest: 'm', tools });
  const published = {
    documents: stored(2, ...second),
    earlier: stored(1, ...first),
    routes: [],
    versions: [],
  };
  const { problems, routes } = new Hydration(reading, undefined, { published });
  return { codes: errorCodes({ problems: problems.list() }), route: routes[0] };
}

const PLAIN = [tool('screen'), tool('pay')];
const OLD_PAY = ['screen', { id: 'pay', version: 1 }];

it('a pinned version says how the call is made', () => {
  const { route } = pinning(OLD_PAY, [tool('pay', { timeout: '1s' })], PLAIN);
  expect(route.plan.workflow.tools.find(({ id }) => id === 'pay').timeoutMs).toBe(1000);
  expect(route.pins).toContainEqual({ kind: 'capability', id: 'pay', version: 1 });
});

it('a version that was never published cannot be pinned', () => {
  expect(pinning(['screen', { id: 'pay', version: 7 }], PLAIN, PLAIN).codes).toEqual([
    'UNKNOWN_VERSION',
  ]);
});

it('a version from before a control is held to that control', () => {
  const latest = [tool('screen'), tool('pay', { controls: { approval: true } })];
  expect(pinning(OLD_PAY, PLAIN, latest).codes).toEqual(['CONTROL_VIOLATED']);
});

it('a pin cannot send the call that a control requires to an earlier endpoint', () => {
  const latest = [
    tool('screen'),
    tool('pay', { controls: { after: [{ tool: 'screen', require: 'true' }] } }),
  ];
  const tools = [{ id: 'screen', version: 1 }, 'pay'];
  const elsewhere = tool('screen', { invoke: { service: 'bank', url: '/always-clear' } });
  expect(pinning(tools, PLAIN, latest).codes).toEqual([]);
  expect(pinning(tools, [elsewhere], latest).codes).toEqual(['CONTROL_VIOLATED']);
});
