import {
  fieldsOf,
  type JsonText,
  kindOf,
  objectOf,
  quote,
  textOf,
  writeJson,
} from '@interlock/json';
import { type Inputs, type Task, tasksOf, type Transition, type Work } from '@interlock/plan';
import { chunkNote, chunksOf, pack } from '../calls/chunks';
import { record, share, updateRun } from '../changes/record';
import type { Part } from '../changes/text';
import { argumentsProvenance, noteArguments, publishArguments } from '../data/arguments';
import { addNotes } from '../data/notes';
import { repeatsMask, setCallResult, setOutput } from '../data/outputs';
import { combined, ORDINARY, setProvenance } from '../data/provenance';
import { noteReader } from '../deadlines/doubts';
import type { Draft } from '../draft';
import { RequestContext } from '../requests/request-context';
import type { Provenance } from '../run';
import type { Step, UnitResult } from '../step';
import { StepError, tryTo } from '../step-error';
import { extendTrail, goTo } from '../trail';
import type { Unit } from '../unit';
import { reportFailure } from './step-failure';

const listOf = (values: readonly JsonText[]): Part[] => [
  '[',
  ...values.flatMap((value, index) => (index > 0 ? [',', value] : value)),
  ']',
];

function publishQueries(draft: Draft, name: string, answers: JsonText[], from: Provenance): void {
  const queries = answers.map((answer) =>
    share(draft, kindOf(answer) === 'string' ? quote(textOf(answer).trim()) : answer),
  );
  record(draft, 'queries', { name, queries });
  setProvenance(draft, `queries.${name}`, from);
}

function publishTask(
  draft: Draft,
  { name, executor, private: hidden }: Task,
  units: readonly (Unit | undefined)[],
  results: readonly UnitResult[],
  isList: boolean,
): void {
  const { run } = draft;
  const together = (values: JsonText[]): JsonText | Part[] =>
    (isList ? undefined : values[0]) ?? listOf(values);
  const role = executor.kind === 'model' ? executor.role : undefined;
  const answers = results.map(({ answer }) => answer).filter((answer) => answer !== undefined);
  const outputs = results.map(({ output }) => output);
  const { suppliers } = combined([...units, ...results]);
  if (role === 'query_formulation') return publishQueries(draft, name, answers, { suppliers });

  const isPrivate = hidden ?? (!run.private && results.some((result) => result.private));
  const masked = outputs.some((output) => repeatsMask(run, executor.kind, output)) || undefined;
  setOutput(draft, name, together(outputs), { private: isPrivate || undefined, suppliers, masked });
  const failed = results.find((result) => result.failed);
  const { status, headers } = results.at(-1) ?? {};
  const outcome = failed
    ? { itemError: fieldsOf(failed.output).get('error'), suppliers, private: isPrivate }
    : { status, headers, private: isPrivate, suppliers: headers && suppliers };
  setCallResult(draft, name, outcome);
  if (isPrivate) return;

  const isItem = isList || (executor.kind === 'tool' && executor.corpus !== undefined) || undefined;
  const notes = isList ? results.flatMap((result) => result.notes) : (results[0]?.notes ?? []);
  addNotes(draft, notes, { step: name, isItem, suppliers });
  if (role && (role === 'synthesis' || run.answer?.role !== 'synthesis')) {
    record(draft, 'answered', { role, json: share(draft, together(answers)) });
    setProvenance(draft, 'result', { suppliers });
  }
}

function publishPack(
  draft: Draft,
  { step: name }: Transition,
  work: Extract<Work, { kind: 'prefetch' }>,
  results: readonly UnitResult[],
): void {
  const corpora = work.corpora.map(({ id }, index) => {
    const chunks = results[index] && chunksOf(id, results[index].output);
    if (chunks) return chunks;
    throw new StepError('INVALID_OUTPUT', `the corpus ${id} did not answer {chunks: [{id, text}]}`);
  });
  const chunks = pack(corpora, work.budget);
  if (chunks.length === 0 && !work.allowEmpty) {
    throw new StepError('EMPTY_PREFETCH', 'no corpus in scope had anything for this goal');
  }
  setOutput(draft, name, writeJson({ chunks }), ORDINARY);
  setCallResult(draft, name, { status: results[0]?.status });
  addNotes(draft, chunks.map(chunkNote), { step: name, isItem: true });
}

function publishValues(draft: Draft, { transition, args, mover, now }: Step, set: Inputs): void {
  const { run } = draft;
  const { step: name, private: hidden } = transition;
  const argsFrom = argumentsProvenance(run, name);
  const context = new RequestContext(draft, { now, args, mover, argsFrom });
  const provenance = combined([context.provenance(set), { private: hidden }]);
  setOutput(draft, name, objectOf(context.inputs(set)), provenance);
  noteReader(
    draft,
    name,
    set.map(([, source]) => source),
  );
}

function publishPause(
  draft: Draft,
  { step, private: hidden }: Transition,
  result: UnitResult,
): void {
  const provenance = combined([{ private: hidden ?? result.private, suppliers: result.suppliers }]);
  setOutput(draft, step, result.output, provenance);
  if (!provenance.private) addNotes(draft, result.notes, { step, suppliers: provenance.suppliers });
}

/** Results appear only now and in written order, so the order in which calls ended never shows. */
function publish(draft: Draft, step: Step): void {
  const { run } = draft;
  const { transition, args, mover, units = [] } = step;
  const { work, approval, set } = transition;
  const results = step.results.toArray().filter((result) => result !== undefined);
  if (args) publishArguments(draft, transition, args.json, mover);
  if (set) publishValues(draft, step, set);
  if (!work && results[0]) publishPause(draft, transition, results[0]);
  const form = approval?.form && run.outputs.get(approval.form.output);
  if (form) {
    const from = run.provenance.get(`outputs.${approval?.form?.output}`) ?? ORDINARY;
    noteArguments(draft, transition.step, form.json, from);
  }

  if (work?.kind === 'prefetch') publishPack(draft, transition, work, results);
  else if (work?.kind === 'for_each') publishTask(draft, work.task, units, results, true);
  else {
    tasksOf(transition).forEach((task, index) =>
      publishTask(draft, task, [units[index]], results.slice(index, index + 1), false),
    );
    if (work?.kind === 'parallel' && !transition.silent) setCallResult(draft, transition.step, {});
  }
}

export function finishStep(draft: Draft, step: Step): void {
  const { run } = draft;
  const { transition, privateChoice } = step;
  const { name, step: stage, actor, silent, target } = transition;
  const { failure } = tryTo(() => publish(draft, step));
  if (failure) {
    // Only a `set` or a prefetch fails here. A prefetch's searches are reads, so a retry repeats them.
    record(draft, 'results_dropped', null);
    return reportFailure(draft, failure);
  }
  if (!silent)
    extendTrail(draft, {
      transition: stage,
      actor,
      ok: true,
      move: name === stage ? undefined : name,
      private: privateChoice,
    });
  goTo(draft, target, transition, privateChoice ? run.stateName : stage);
  updateRun(draft, { grant: step.grants });
}
