import { arrayOf, JsonNode, type JsonText, quote, textOf, writeJson } from '@interlock/json';
import { tasksOf } from '../../lookup';
import type { Task, Work } from '../../plan';
import { chunkNote, chunksOf, pack } from '../calls/chunks';
import type { Draft, Step, UnitResult } from '../run';
import { learnSecrets, maskText, routePaths } from '../secrets';
import { StepError, tryTo } from '../step-error';
import { extendTrail, goTo } from '../trail';
import { failStep, failureHere } from './fail-step';

export function setOutput(draft: Draft, name: string, json: JsonText, hidden?: boolean): void {
  const { run, workflow } = draft;
  learnSecrets(draft, json, routePaths(workflow, 'outputs', name));
  run.outputs = new Map(run.outputs).set(name, new JsonNode(json));
  if (hidden) run.privateOutputs = new Set(run.privateOutputs).add(name);
}

function addNotes({ run }: Draft, notes: readonly string[]): void {
  run.notes = run.notes.concat(notes.map((note) => quote(maskText(run, note))));
}

function publishTask(
  draft: Draft,
  task: Task,
  results: readonly UnitResult[],
  isList: boolean,
): void {
  const { run } = draft;
  const together = (values: JsonText[]): JsonText =>
    (isList ? undefined : values[0]) ?? arrayOf(values);
  const role = task.executor.kind === 'model' ? task.executor.role : undefined;
  const answers = results.flatMap(({ answer }) => answer ?? []);
  if (role === 'query_formulation') {
    const queries = answers.map((answer) => quote(textOf(answer).trim()));
    run.queries = new Map(run.queries).set(task.name, queries);
    return;
  }
  setOutput(draft, task.name, together(results.map(({ output }) => output)), task.private);
  if (task.private) return;
  addNotes(
    draft,
    results.flatMap(({ notes }) => notes),
  );
  if (role && (role === 'synthesis' || run.answer?.role !== 'synthesis')) {
    run.answer = { json: together(answers), role };
  }
}

function publishPack(
  draft: Draft,
  step: Step,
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
  const { step: name, private: hidden } = step.transition;
  setOutput(draft, name, writeJson({ chunks }), hidden);
  if (!hidden) addNotes(draft, chunks.map(chunkNote));
}

/** Results appear only now and in written order, so the order in which calls ended never shows. */
function publish(draft: Draft, step: Step): void {
  const { transition, args } = step;
  const { work } = transition;
  const results = [...step.results].flatMap((result) => result ?? []);
  if (!work) {
    if (args) setOutput(draft, transition.step, args.json, transition.private);
  } else if (work.kind === 'prefetch') publishPack(draft, step, work, results);
  else if (work.kind === 'for_each') publishTask(draft, work.task, results, true);
  else {
    tasksOf(transition).forEach((task, index) =>
      publishTask(draft, task, results.slice(index, index + 1), false),
    );
  }
}

export function finishStep(draft: Draft, step: Step): void {
  const { run } = draft;
  const { name, step: stage, actor, silent, target } = step.transition;
  const { failure } = tryTo(() => publish(draft, step));
  if (failure) {
    // Only a prefetch fails here. Its searches are reads, so a retry asks them again.
    run.step = { ...step, results: step.results.clear() };
    return failStep(draft, failureHere(draft, failure));
  }
  if (!silent)
    extendTrail(draft, {
      transition: stage,
      actor,
      ok: true,
      ...(name !== stage && { move: name }),
    });
  goTo(draft, target, step.transition, stage);
  run.grant = step.grants;
}
