// The entries of `after`: what can be proved of them, and what is left for a run to check.
import { type Precondition, toolOf } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { validExpression } from '../checks/parse-expression';
import { type CallSite, passedFieldsOf } from '../flow/call-sites';
import { describeCall } from '../flow/describe-path';
import type { Reach } from '../flow/flow';
import { type BoundControl, conditionOf, needsValues, type Prerequisite } from './controls';
import type { PriorCalls } from './prior-calls';
import { pathOf, UncheckedCalls } from './unchecked-calls';
import type { ControlFault } from './violation';

export class Prerequisites {
  private readonly sitesByTool = new Map<string, CallSite[]>();
  private readonly unchecked = new Map<Prerequisite, Map<PriorCalls, UncheckedCalls>>();
  /**
   * The entries that only a call inside a `for_each` satisfies, with the tools that rely on them.
   */
  private readonly unsure = new Map<Prerequisite, Set<string>>();

  constructor(
    private readonly priorCalls: PriorCalls,
    private readonly reach: Reach,
    sites: readonly CallSite[],
  ) {
    for (const site of sites) {
      const own = this.sitesByTool.get(site.tool) ?? [];
      this.sitesByTool.set(site.tool, own);
      own.push(site);
    }
  }

  faultsOf(site: CallSite, control: BoundControl): ControlFault[] {
    return control.after.flatMap((entry) => {
      const { tool } = entry;
      if (!this.priorCalls.precedes(tool, site, 'listed')) {
        const path = describeCall(this.priorCalls.pathWithout(tool, site), site);
        const fix = site.state.deadline && `make the call in a step that follows ${quoted(tool)}`;
        return [{ part: `after ${tool}`, how: `before ${quoted(tool)} has succeeded`, path, fix }];
      }
      if (!this.priorCalls.precedes(tool, site, 'sure')) {
        this.unsure.set(entry, (this.unsure.get(entry) ?? new Set<string>()).add(site.tool));
      }
      return [
        ...this.missingBranch(site, entry, control),
        ...this.hiddenFields(site, entry, control),
      ];
    });
  }

  /** What a run must check before it calls `tool`. Known once each of its sites has been proved. */
  preconditionsOf(tool: string, { after }: BoundControl): Precondition[] {
    return after
      .filter((entry) => needsValues(entry) || this.unsure.get(entry)?.has(tool))
      .map((entry) => ({
        tool: entry.tool,
        sources: this.priorCalls.sourcesOf(entry.tool),
        match: [...entry.match],
        require: conditionOf(entry),
        withinMs: entry.withinMs,
      }));
  }

  private uncheckedCalls(entry: Prerequisite, priorCalls: PriorCalls): UncheckedCalls {
    const known = this.unchecked.get(entry) ?? new Map<PriorCalls, UncheckedCalls>();
    const calls =
      known.get(priorCalls) ??
      new UncheckedCalls(entry, priorCalls, (child) => this.uncheckedCalls(entry, child));
    this.unchecked.set(entry, known.set(priorCalls, calls));
    return calls;
  }

  private missingBranch(
    site: CallSite,
    entry: Prerequisite,
    { owner }: BoundControl,
  ): ControlFault[] {
    if (entry.require !== undefined) return [];
    const call = this.uncheckedCalls(entry, this.priorCalls).at(
      site,
      this.sitesByTool.get(site.tool) ?? [],
    );
    if (!call) return [];
    const { tool } = entry;
    const isOwn = site.purpose === 'compensate' && !call.before && call.edge.from === site.state;
    const tail = pathOf(call);
    const head = this.reach.pathTo(tail[0]?.from.id ?? site.state.id);
    const instead = `have the owner of ${quoted(owner)} write "after: [{ tool: ${tool}, require: <condition> }]", with 'true' if any answer will do`;
    const branch = call.verdict
      ? `branch on outputs.${call.step} so that some answer keeps a run from this call`
      : `branch on the output of the call in ${quoted(call.step)} while it can be read`;
    const isDeadline = !isOwn && call.edge.from.deadline !== undefined;
    const fix = isDeadline
      ? `nothing can branch on the call of the deadline ${quoted(call.step)}, so ${instead}`
      : `${branch}, or ${instead}`;
    return [
      {
        part: `after ${tool} branch`,
        how: `whatever ${quoted(tool)} has answered`,
        path: describeCall(isOwn ? head : [...head, ...tail], site),
        fix: isOwn ? instead : fix,
      },
    ];
  }

  /** Another capability on the endpoint may fix a value in its URL, where no run could compare it. */
  private hiddenFields(site: CallSite, entry: Prerequisite, control: BoundControl): ControlFault[] {
    const { tool, match, require } = entry;
    const passed = passedFieldsOf(
      site,
      site.child === undefined ? toolOf(this.priorCalls.workflow, site.tool) : undefined,
    );
    const aliases = new Map(control.aliases);
    const isSent = (name: string): boolean =>
      (passed?.includes(name) ?? true) || site.input.some(([given]) => given === name);
    const read = (validExpression(require)?.reads ?? []).flatMap(([root, name]) =>
      root === 'request' ? (name ?? control.unnamed) : [],
    );
    const hidden = [
      ...match
        .filter((name) => control.unnamed.includes(name) || !isSent(aliases.get(name) ?? name))
        .map((name) => ({ name, part: `match ${name}` })),
      ...read
        .filter((name) => control.unnamed.includes(name))
        .map((name) => ({ name, part: `require ${require}` })),
    ];
    return hidden.map(({ name, part }) => ({
      part: `after ${tool} ${part}`,
      how: `with no field of its own for ${quoted(name)}, which a run must compare with the call of ${quoted(tool)}`,
      path: describeCall(this.reach.pathTo(site.state.id), site),
      fix: `call ${quoted(control.owner)}, or send that field as it does`,
    }));
  }
}
