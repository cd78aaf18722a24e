// What both workflow forms share: a task's input, its capabilities and its gates.

/** Who must approve, as the definition says it. */
export interface Rule {
  readonly role: string;
  readonly approvals: number;
  readonly excludes: boolean;
  readonly admitsInitiator: boolean;
  /** A reminder lets supervisors decide too. */
  readonly widens: boolean;
}

/** What an author knows of one tool, script, model or child call. Each has a name of its own. */
export interface Site {
  readonly name: string;
  readonly purpose: 'task' | 'undo' | 'reconcile' | 'notify';
  readonly work: string;
  readonly stage?: string;
  /** The fields that it asks for by name. */
  readonly named: string[];
  readonly itemField?: string;
  readonly private?: boolean;
  readonly redacts?: boolean;
  readonly controlled?: boolean;
  /** The tool whose latest reply must be clear. */
  readonly screenedBy?: string;
  /** If it needs an approval: its own gate, or by name each gate that leads straight to it. */
  readonly gates?: { own: Rule; before: Record<string, Rule> };
  /** A person's own move sends it, with what they entered. */
  readonly isOwnMove?: boolean;
  /** Coming back after a failure asks for all of its stage again. */
  readonly startsOver?: boolean;
  readonly failureLeadsOn?: boolean;
  readonly isPoll?: boolean;
  /** It is called this long after the start, unless the step `unlessDone` has an output. */
  readonly deadline?: { afterMs: number; unlessDone?: string };
}

export const EXCLUDED = 'ann';

/** All runs use this key, so a parent and its children compete for each signal. */
export const SHARED_KEY = 'case';

export const REMINDER_MS = 1_200_000;

export const ruleOf = (gate: any = {}): Rule => ({
  role: gate.senior ? 'senior' : 'approver',
  approvals: gate.approvals ?? 1,
  excludes: gate.excludes ?? false,
  admitsInitiator: gate.admitsInitiator ?? false,
  widens: gate.reminds === 'roles',
});

export const formOf = (kind?: string) =>
  kind && {
    type: 'object',
    properties: { amount: { type: 'string' }, pin: { type: 'string' }, items: { type: 'array' } },
    required: kind === 'required' ? ['amount'] : [],
  };

export const outputOr = (name: string, otherwise = "'none'") =>
  `has(outputs.${name}) ? outputs.${name} : ${otherwise}`;

export const fieldOr = (name: string, field: string, otherwise = "'none'") =>
  `has(outputs.${name}) && has(outputs.${name}.${field}) ? outputs.${name}.${field} : ${otherwise}`;

export const isChild = (work?: string) => work === 'child' || work === 'detached';
export const isTool = (work?: string) => !isChild(work) && work !== 'model' && work !== 'script';

/** The label in a reply that a branch reads. */
export const label = (name: string, hidden?: boolean) => (hidden ? `PRIVATE-${name}.` : name);

export class Outline {
  readonly sites = new Map<string, Site>();
  readonly capabilities = [];
  /** The gates and steps at which all that people enter is private. */
  readonly privateForms = new Set<string>();
  /** By step. A key is absent if it is computed. */
  readonly pauses = new Map<string, { kind: string; key?: string }>();
  /** The gates, approvals and moves that a signal can interrupt. */
  readonly interruptible = new Set<string>();
  readonly prefix: string;
  readonly steps;

  constructor(
    readonly id: 'main' | 'child',
    readonly sketch,
  ) {
    this.prefix = id[0];
    this.steps = sketch.steps.map((step, index) => ({
      ...step,
      index,
      id: `${this.prefix}${index}`,
      entry: `${this.prefix}${index}${step.pause ? '_wait' : step.gateBefore ? '_gate' : ''}`,
    }));
  }

  /** Where a sketch's target leads from this step. */
  target(step, where = 'reject'): string {
    if (where === 'self') return step.id;
    if (where === 'entry') return step.entry;
    if (where === 'first') return this.steps[0].entry;
    if (where === 'next') return this.steps[step.index + 1]?.entry ?? 'end';
    if (where !== 'previous') return where;
    return step.gateBefore ? `${step.id}_gate` : (this.steps[step.index - 1] ?? step).id;
  }

  private tool(site: Site, fields = {}): string {
    const { name } = site;
    if (this.sites.has(name)) return name;
    this.sites.set(name, site);
    const invoke = { service: 'bank', url: `/${name}` };
    this.capabilities.push({ capability: name, invoke, retry: { attempts: 2 }, ...fields });
    return name;
  }

  /** A read that only gives a label. */
  lookup(name: string, about: Partial<Site> = {}): string {
    const site: Site = { name, purpose: 'task', work: 'read', named: [], ...about };
    return this.tool(site, { effect: 'read', send: 'all' });
  }

  /** The read that comes first, if some tool's control asks for it. */
  get screen(): string | undefined {
    const isNeeded = this.steps.some(({ screened, work }) => screened && isTool(work));
    return isNeeded ? this.lookup(`${this.prefix}_screen`) : undefined;
  }

  interrupt(step, { interrupt }, place: (target: string) => string) {
    const next = interrupt && place(this.target(step, interrupt));
    return next && [{ signal: 'withdrawn', key: `'${SHARED_KEY}'`, next }];
  }

  gate(step, id: string, gate, place = (target: string) => target) {
    if (gate.interrupt) this.interruptible.add(id);
    const name = `${this.prefix}_tell`;
    const notice: Site = { name, purpose: 'notify', work: 'write', named: [] };
    return {
      roles: gate.senior && ['senior'],
      approvals: gate.approvals,
      exclude: gate.excludes && `['${EXCLUDED}']`,
      allow_initiator: gate.admitsInitiator,
      timeout: gate.timeout && '1h',
      on_timeout: gate.timeout && place(this.target(step, gate.timeout)),
      notify: gate.notifies && this.tool(notice, { send: 'all' }),
      interrupt: this.interrupt(step, gate, place),
      remind: gate.reminds && [
        {
          after: `${REMINDER_MS}ms`,
          ...(gate.reminds === 'roles'
            ? { add_roles: ['supervisor'] }
            : { notify: this.tool(notice, { send: 'all' }) }),
        },
      ],
    };
  }

  /** A `parallel` stage has no output of its own. */
  outputOf({ id, fanOut }): string {
    return fanOut === 'parallel' && !this.sketch.isStateMachine ? `${id}_a` : id;
  }

  /** The first step reads the last, which a loop may have run by then. */
  source(step, reads?: string): string {
    const before = this.steps.at(step.index - 1);
    const { id, gateBefore } = before;
    const fromGoal = this.id === 'main' ? 'goal.subject' : 'goal.m_value';
    if (reads === 'iban' && this.id === 'main') return 'goal.iban';
    if (reads === 'output') return outputOr(this.outputOf(before), fromGoal);
    if (reads === 'error') return `has(calls.${id}) ? calls.${id} : ${fromGoal}`;
    if (reads !== 'comments' || !gateBefore) return fromGoal;
    return `has(decisions.${id}_gate) ? decisions.${id}_gate.comments : []`;
  }

  /** What has come in while the run waited. */
  private news({ id, pause, alsoReads }): string | undefined {
    if (alsoReads === 'deadline') return this.sketch.deadlines && outputOr(`${this.prefix}_due0`);
    if (!alsoReads || !pause) return undefined;
    const isSignal = alsoReads === 'signals' && !pause.kind;
    return isSignal ? "has(signals.ruled) ? signals.ruled : 'none'" : outputOr(`${id}_wait`);
  }

  /** Declares a task's capabilities, and gives the keys that a stage and a transition share. */
  task(step, task, name: string, entered: Record<string, string>, about: Partial<Site>) {
    const { work = 'write', sendsAll, compensated } = task;
    const [value, item] = [`${this.prefix}_value`, `${this.prefix}_item`];
    const each = about.itemField && { [item]: 'item' };
    const input = {
      [value]: this.source(step, task.reads),
      ...(task.readsTime && { at: 'string(now)' }),
      ...(this.news(step) && { news: this.news(step) }),
      ...each,
      ...entered,
    };
    const fields = [...Object.keys(input), ...(work === 'query' ? ['query'] : [])];
    const redacts = task.redacts && isTool(work);
    const screenedBy = task.screened && isTool(work) ? this.screen : undefined;
    const site: Site = {
      ...about,
      name,
      purpose: 'task',
      work,
      named: redacts ? [...fields, 'card'] : fields,
      private: task.private,
      redacts,
      screenedBy,
    };
    const controls = (about.controlled || screenedBy) && {
      approval: about.controlled,
      after: screenedBy && [{ tool: screenedBy, require: "reply.label == 'a'" }],
    };
    if (isTool(work)) this.declare(site, sendsAll, controls || undefined);
    else this.sites.set(name, site);
    if (isChild(work)) {
      const invoke = { route_id: 'child' };
      this.capabilities.push({ capability: name, kind: 'agent', invoke, controls });
    }
    if (task.private) this.privateForms.add(step.id).add(name);

    const undoInput = { [value]: `outputs.${name}`, ...each };
    const named = Object.keys(undoInput);
    const undo: Site = { name: `${name}_undo`, purpose: 'undo', work: 'write', named };
    const compensate = compensated &&
      work !== 'model' && {
        tool: this.tool({ ...undo, private: task.private }, { send: sendsAll ? 'all' : named }),
        input: undoInput,
      };
    return { input, private: task.private, compensate: compensate || undefined };
  }

  private declare(site: Site, sendsAll: boolean, controls?: object): void {
    const { name, work, named, redacts } = site;
    const redact = redacts ? ['card', 'token'] : undefined;
    const isGet = work === 'read' && !sendsAll;
    const asking: Site = { ...site, name: `${name}_ask`, purpose: 'reconcile', gates: undefined };
    this.tool(site, {
      ...(isGet && { invoke: { service: 'bank', method: 'GET', url: `/${name}` } }),
      send: sendsAll ? 'all' : named,
      effect: { read: 'read', query: 'read', idempotent: 'idempotent' }[work],
      reconcile:
        work === 'reconciled'
          ? this.tool({ ...asking, screenedBy: undefined }, { effect: 'read', send: named })
          : undefined,
      redact,
      controls,
    });
  }
}
