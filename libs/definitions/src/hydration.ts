import type { JsonText } from '@interlock/json';
import { type Plan, PLAN_FORMAT, type Workflow } from '@interlock/plan';
import { quoted } from '@interlock/text';
import { checkChildGoals } from './checks/child-goals';
import { checkJoinedChildren } from './checks/fan-outs';
import { checkRedactedParts } from './checks/redacted-parts';
import { checkRepeatedWrites } from './checks/repeated-writes';
import { checkRequiredFields } from './checks/required-fields';
import { checkLimits } from './checks/route-limits';
import { bindingCapabilities } from './controls/sharing';
import { Flow } from './flow/flow';
import { worstCaseModelCalls } from './checks/model-calls';
import { checkReferences } from './checks/references';
import { checkSchedules } from './checks/schedules';
import { checkLoneWorkflow, compileRoute, type CompileContext } from './compile-route';
import type { Compilation } from './compile/compilation';
import { type ProvedControl, Prover } from './controls/prover';
import { type Document, ofKind } from './documents/document';
import { Library } from './documents/library';
import { problemsOf, type Reading } from './documents/read-documents';
import { type Place, Problems } from './problems';
import { Numbering, pinKey, type Published, type RouteVersion } from './publishing/published';
import type { KnownSettings } from './settings';

export interface CheckedRoute extends RouteVersion {
  readonly id: string;
  readonly description?: string;
  /** Goals to try it with, by name. */
  readonly examples?: Readonly<Record<string, JsonText>>;
  readonly controls: ProvedControl[];
  readonly worstCaseModelCalls: number;
}

/** Each plan holds all its descendants, so a long chain of routes would grow with its square. */
const MAX_DESCENDANTS = 100;

/** Where to look for a document that the files refer to but do not define. */
type FallbackDocuments =
  | { readonly published: Published; readonly context?: undefined }
  | { readonly published?: undefined; readonly context: Reading };

/** Turns the routes of a reading into checked plans, children first. */
export class Hydration {
  readonly problems = new Problems();
  readonly numbering: Numbering;
  /** The routes in which no error was found. With nothing published, their version is 0. */
  readonly routes: CheckedRoute[];
  private readonly compileContext: CompileContext;
  private readonly prover: Prover;
  private readonly unpublished: Map<string, Document<'route'>>;
  private readonly done = new Map<string, CheckedRoute | undefined>();
  /** The routes being hydrated, each a child of the one before. */
  private readonly open: string[] = [];

  constructor(
    reading: Reading,
    settings: KnownSettings | undefined,
    private readonly fallback: FallbackDocuments,
  ) {
    const { documents } = reading;
    const { problems } = this;
    const { published, context } = fallback;
    const stored = { documents: published?.documents ?? [], faulty: new Map(), unreadable: [] };
    const numbering = new Numbering(published ?? { documents: [], routes: [], versions: [] });
    const library = new Library(
      reading,
      context ?? stored,
      problems,
      published && ((latest, version) => numbering.documentAt(latest, version)),
    );
    const routes = ofKind(documents, 'route');
    const capabilities = library.all('capability').map(({ content }) => content);
    this.prover = new Prover(bindingCapabilities(capabilities, settings), settings?.sameServices);
    this.compileContext = { library, controls: this.prover.controls, settings, problems };
    this.numbering = numbering;
    this.unpublished = new Map(
      (context ? library.all('route') : routes).map((route) => [route.id, route]),
    );

    problems.add(problemsOf(reading));
    checkReferences(documents, library, settings, problems);
    checkSchedules(documents, library, problems);
    this.routes = routes.flatMap((route) => this.once(route) ?? []);
    const used = new Set(routes.map(({ content }) => content.workflow_id));
    for (const workflow of ofKind(documents, 'workflow')) {
      if (!used.has(workflow.id)) checkLoneWorkflow(workflow, this.compileContext);
    }
  }

  private once(route: Document<'route'>): CheckedRoute | undefined {
    if (!this.done.has(route.id)) {
      this.open.push(route.id);
      this.done.set(route.id, this.hydrate(route));
      this.open.pop();
    }
    return this.done.get(route.id);
  }

  private hydrate(route: Document<'route'>): CheckedRoute | undefined {
    const before = this.problems.errorCount;
    const { compilation, workflow } = compileRoute(route, this.compileContext);
    const started = [...compilation.attachments.children];
    const children = started.flatMap(([id, place]) => this.child(id, place) ?? []);
    if (!workflow || children.length < started.length) return undefined;

    const fresh: Plan = {
      format: PLAN_FORMAT,
      workflow,
      children: this.descendants(route, children),
    };
    for (const id of this.prover.embed(fresh)) {
      const capability = this.compileContext.library.get('capability', id);
      if (capability) compilation.attachments.pinned.add(capability);
    }
    const version = this.versionOf(route, fresh, children, compilation);
    const { plan, sources } = version;
    checkChildGoals(fresh, compilation);
    checkRedactedParts(fresh, compilation);
    checkRequiredFields(workflow, compilation);
    checkLimits(fresh, compilation);
    const flow = new Flow(workflow);
    checkJoinedChildren(fresh, flow, compilation);
    checkRepeatedWrites(fresh, flow, compilation);
    const controls = this.prover.prove(fresh, sources, this.problems);
    if (this.problems.errorCount > before) return undefined;
    return {
      ...version,
      id: route.id,
      description: route.content.description,
      examples: route.content.examples,
      controls,
      worstCaseModelCalls: worstCaseModelCalls(plan),
    };
  }

  /** The child in these files, or else its active version exactly as it was published. */
  private child(id: string, place: Place): RouteVersion | undefined {
    const applied = this.unpublished.get(id);
    const stored = applied
      ? undefined
      : this.numbering.stored(id, this.numbering.activeVersion(id));
    const below = stored?.plan.children.map(({ route }) => route) ?? [];
    const again = [id, ...below].find((route) => this.open.includes(route));
    if (again !== undefined) {
      const cycle = [...this.open.slice(this.open.indexOf(again)), ...new Set([id, again])];
      this.problems.error(
        place,
        'CHILD_CYCLE',
        `a route cannot start itself: ${cycle.join(' -> ')}`,
      );
      return undefined;
    }
    if (this.open.length <= MAX_DESCENDANTS) return applied ? this.once(applied) : stored;
    this.refuseDescendants(place);
    return undefined;
  }

  private refuseDescendants(place: Place): void {
    this.problems.error(
      place,
      'TOO_LARGE',
      `a route can have at most ${MAX_DESCENDANTS} descendant routes`,
    );
  }

  private versionOf(
    route: Document<'route'>,
    fresh: Plan,
    children: RouteVersion[],
    compilation: Compilation,
  ): RouteVersion {
    const own = Array.from(compilation.attachments.pinned, (document) =>
      this.numbering.pinOf(document),
    );
    const all = [...own, ...children.flatMap(({ pins }) => pins)];
    const pins = [...new Map(all.map((pin) => [pinKey(pin), pin])).values()];
    const self = this.numbering.pinRoute(route, pins);
    // A version that exists keeps its plan, even if this release would compile it differently.
    const stored = this.numbering.stored(route.id, self.version);
    if (this.fallback.published) fresh.workflow.version = self.version;
    const plan = stored?.plan ?? fresh;
    const sources = new Map(children.flatMap((child) => [...child.sources]));
    for (const [spot, place] of compilation.places)
      sources.set(`${route.id}/${spot}`, place.location);
    return { plan, pins: [self, ...pins], sources };
  }

  private descendants({ place }: Document<'route'>, children: RouteVersion[]): Workflow[] {
    const found = new Map<string, Workflow>();
    for (const workflow of children.flatMap(({ plan }) => [plan.workflow, ...plan.children])) {
      const { route, version } = workflow;
      const other = found.get(route)?.version ?? version;
      if (other !== version) {
        const message = `its children pin both version ${other} and version ${version} of route ${quoted(route)}; apply the child that is behind too`;
        this.problems.error(place, 'CHILD_VERSION_CONFLICT', message);
      }
      found.set(route, workflow);
    }
    if (found.size > MAX_DESCENDANTS) this.refuseDescendants(place);
    return [...found.values()].sort((a, b) => (a.route < b.route ? -1 : 1));
  }
}
