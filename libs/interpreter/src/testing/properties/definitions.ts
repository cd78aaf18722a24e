// Writes a sketch as documents, and has the real `check` compile them.
import { checkDefinitions } from '@interlock/definitions';
import type { Call } from '../..';
import { Outline, type Site } from './outline';
import { deadlinesOf, SIGNALS } from './pauses';
import { stageList } from './stage-list';
import { stateMachine } from './state-machine';

function documentsOf(outline: Outline, again: string[]) {
  const { id, sketch, capabilities } = outline;
  const workflow = sketch.isStateMachine ? stateMachine(outline, again) : stageList(outline, again);
  const deadlines = deadlinesOf(outline);
  const tools = capabilities.map(({ capability }) => capability);
  return [
    {
      route: id,
      workflow_id: id,
      tool_manifest: tools.length > 0 ? id : undefined,
      decided_by: sketch.isStateMachine && sketch.modelDecides ? 'model' : undefined,
      redact: sketch.redacts && (id === 'main' ? ['goal.iban', 'pin'] : ['pin']),
      limits: { max_steps: 25, ...sketch.limit },
    },
    { workflow: id, ...workflow, deadlines },
    ...(tools.length > 0 ? [{ manifest: id, tools }] : []),
    ...capabilities,
  ];
}

/** `again` names the steps that `check` has asked about, since it refuses that key on any other. */
export function define(sketch, again: string[] = []) {
  const outlines = [new Outline('main', sketch.main)];
  const documents = documentsOf(outlines[0], again);
  if (outlines[0].capabilities.some(({ kind }) => kind === 'agent')) {
    outlines.push(new Outline('child', sketch.child ?? { steps: [{}] }));
    documents.push(...documentsOf(outlines[1], again));
  }
  const written = JSON.stringify(documents);
  for (const signal of SIGNALS.filter((name) => written.includes(`"${name}"`)))
    documents.push({ signal, senders: { roles: ['network'] } });
  const text = documents.map((document) => JSON.stringify(document)).join('\n---\n');
  const { routes, problems } = checkDefinitions([{ path: 'generated.yaml', text }]);
  const asked = problems.flatMap(({ code, message }) =>
    code === 'AGAIN_NOT_STATED' ? message.split('"')[1] : [],
  );
  if (asked.some((step) => !again.includes(step))) return define(sketch, [...again, ...asked]);

  const sites = new Map(outlines.flatMap((outline) => [...outline.sites]));
  const redactsCard = [...sites.values()].some((site) => site.redacts);
  return {
    text,
    problems,
    plan: routes.find(({ id }) => id === 'main')?.plan,
    sites,
    privateForms: new Set(outlines.flatMap((outline) => [...outline.privateForms])),
    pauses: new Map(outlines.flatMap((outline) => [...outline.pauses])),
    interruptible: new Set(outlines.flatMap((outline) => [...outline.interruptible])),
    redacting: outlines.filter((outline) => outline.sketch.redacts).map(({ id }) => id),
    goal: {
      subject: 'refund',
      items: ['a', 'b', 'a'],
      iban: sketch.main.redacts ? 'SECRET-iban.' : 'open',
      card: redactsCard ? 'SECRET-card.' : 'open',
    },
  };
}

export type Definition = ReturnType<typeof define>;

/** A model's decision and the added `respond` have none. */
export function siteOf({ sites }: Definition, { request, step, purpose }: Call): Site | undefined {
  return purpose === 'decide' ? undefined : sites.get('tool' in request ? request.tool : step);
}
