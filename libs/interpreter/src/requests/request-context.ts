import { fieldsOf, type JsonNode, type JsonText, kindOf, objectOf, quote } from '@interlock/json';
import {
  compileExpression,
  evaluate,
  type FieldPath,
  type Inputs,
  memoize,
  type Scope,
} from '@interlock/plan';
import { MASK } from '../changes/text';
import { forPrompt } from '../data/files';
import { chooseNotes, type ChosenNotes, type SourceLists } from '../data/notes';
import type { StepResults } from '../data/outputs';
import { combined, sourcesOf } from '../data/provenance';
import { maskedValue, readsMasked, refuseMasks, scopeOf } from '../data/scope';
import { mask } from '../data/secrets';
import type { Draft } from '../draft';
import type { Provenance, Run } from '../run';

export type Fields = readonly (readonly [string, JsonText])[];

export interface StepInputs {
  readonly now?: number;
  readonly args?: JsonNode;
  /** Who entered `args`. */
  readonly mover?: string;
  /** What else is known of where `args` came from. */
  readonly argsFrom?: Provenance;
  /** In a `for_each`: the expression for its list, and whether an item's request leaves it out. */
  readonly each?: { readonly list: string; readonly omitsList?: boolean };
}

function withoutPath(json: JsonText, [name = '', ...rest]: FieldPath): JsonText {
  const fields = fieldsOf(json);
  const field = fields.get(name);
  if (!field) return json;
  if (rest.length > 0) fields.set(name, withoutPath(field, rest));
  else fields.delete(name);
  return objectOf(fields);
}

interface Omissions extends SourceLists {
  /** The goal without those lists. */
  readonly goal: JsonText;
}

function omissionsOf(run: Pick<Run, 'goal' | 'outputs'>, list: string): Omissions {
  const lists: JsonText[] = [];
  const steps: string[] = [];
  let goal = run.goal.json;
  for (const [root, ...path] of compileExpression(list).reads) {
    const [step = '', ...inside] = path;
    const isOutput = root === 'outputs';
    const start = isOutput ? run.outputs.get(step) : root === 'goal' ? run.goal : undefined;
    const node = (isOutput ? inside : path).reduce((from, name) => from?.at(name), start);
    if (!node || kindOf(node.json) !== 'array' || node.json === '[]') continue;
    lists.push(node.json);
    if (isOutput) steps.push(step);
    else goal = withoutPath(goal, path);
  }
  return { lists, steps, goal };
}

/** A `for_each` builds a compensation as each item ends, and its list is the same for all of them. */
const omissions = memoize((goal: Run['goal']) =>
  memoize((outputs: Run['outputs']) =>
    memoize(({ list }: { list: string }) => omissionsOf({ goal, outputs }, list)),
  ),
);

/**
 * The values that one step's requests are built from. Each is computed once for all of the step's
 * items.
 */
export class RequestContext {
  readonly scope: Scope;
  /** The goal, without the list that the items came from. */
  readonly goal: JsonText;
  readonly #omits?: SourceLists;
  readonly #notes = new Map<string, ChosenNotes>();
  readonly #hasMaskedItems: boolean;
  #maskedGoal?: JsonText;
  #promptGoal?: JsonText;
  #goalFields?: Fields;

  constructor(
    readonly draft: Draft,
    private readonly stepInputs: StepInputs = {},
  ) {
    const { run } = draft;
    const { each, args, now } = stepInputs;
    const omits = each?.omitsList ? omissions(run.goal)(run.outputs)(each) : undefined;
    this.scope = scopeOf(draft, args, now);
    this.goal = omits?.goal ?? run.goal.json;
    this.#omits = omits;
    this.#hasMaskedItems = each !== undefined && readsMasked(run, [each.list]);
  }

  get goalFields(): Fields {
    const { json, fields } = this.draft.run.goal;
    return (this.#goalFields ??=
      this.goal === json
        ? [...fields].map(([name, field]) => [name, field.json])
        : [...fieldsOf(this.goal)]);
  }

  get maskedGoal(): JsonText {
    return (this.#maskedGoal ??= mask(this.draft.run, this.goal));
  }

  get promptGoal(): JsonText {
    return (this.#promptGoal ??= forPrompt(this.draft, this.goal));
  }

  notes(sees?: readonly string[]): ChosenNotes {
    const key = sees ? quote(sees.join()) : '';
    const notes = this.#notes.get(key) ?? chooseNotes(this.draft, { sees, omits: this.#omits });
    this.#notes.set(key, notes);
    return notes;
  }

  /** The values of an `input` for a prompt, where a mask may stand. */
  promptInputs(input: Inputs, item?: JsonNode, own?: StepResults): Fields {
    if (input.length === 0) return [];
    const scope = { ...this.scope, item, ...own };
    return input.map(([name, source]) => [name, evaluate(source, scope)]);
  }

  /** The values of an `input` for a service, a script or a child, none of which may get a mask. */
  inputs(input: Inputs, item?: JsonNode, own?: StepResults): Fields {
    const { run } = this.draft;
    const maskedItem = this.#hasMaskedItems ? item : undefined;
    for (const [, source] of input) refuseMasks(run, source, maskedItem);
    const fields = this.promptInputs(input, item, own);
    input.forEach(([, source], index) => {
      const mayBeMasked = maskedItem ?? readsMasked(run, [source]);
      if (mayBeMasked && fields[index]?.[1].includes(MASK)) throw maskedValue(source);
    });
    return fields;
  }

  /** The provenance of a request with this `input`, and with these notes and attachments. */
  provenance(input: Inputs, notes?: ChosenNotes, attachments: readonly string[] = []): Provenance {
    const { run } = this.draft;
    const { mover, argsFrom, each } = this.stepInputs;
    const expressions = input.map(([, source]) => source).concat(attachments, each?.list ?? []);
    const args =
      mover === undefined
        ? argsFrom?.suppliers && argsFrom
        : { suppliers: [mover], private: argsFrom?.private };
    return combined([
      ...sourcesOf(run, expressions, args),
      run.provenance.get('goal'),
      notes?.provenance,
    ]);
  }
}
