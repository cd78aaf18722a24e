import type { Calendar, Signal, Tool, ToolExecutor, Work } from '@interlock/plan';
import { didYouMean, quoted } from '@interlock/text';
import { checkRetry } from '../checks/retries';
import { calendarOf } from '../documents/calendar';
import type { Document, DocumentKind } from '../documents/document';
import type { Library } from '../documents/library';
import { toolsOf } from '../documents/manifest';
import type { Place, Problems } from '../problems';
import { capabilityTool, corpusTool } from './tools';

const DEFAULT_BUDGET = 24_000;

type Corpora = Extract<Work, { kind: 'prefetch' }>['corpora'];

/**
 * What a route attaches to its workflow: a prompt, a manifest, corpora, signals and calendars. It
 * resolves them for the steps, and records the documents that must be pinned. With no route, a step
 * may use any tool or corpus.
 */
export class Attachments {
  readonly pinned = new Set<Document>();
  readonly tools = new Map<string, Tool>();
  readonly signals = new Map<string, Signal>();
  readonly calendars = new Map<string, Calendar>();
  /** The capabilities that a run may call, those that start a child too. */
  readonly called = new Set<Document<'capability'>>();
  /** Each child route, with the first step that starts it. */
  readonly children = new Map<string, Place>();
  readonly prompt: Document<'prompt'> | undefined;
  private readonly manifest: Document<'manifest'> | undefined;
  /** The manifest's capabilities, each at the version that it pins. Undefined for an unknown one. */
  private readonly listed = new Map<string, Document<'capability'> | undefined>();
  private namesTool = false;
  private retrieves = false;

  constructor(
    private readonly route: Document<'route'> | undefined,
    private readonly library: Library,
    private readonly problems: Problems,
  ) {
    if (!route) return;
    const { content, place } = route;
    this.prompt = this.pin('prompt', content.prompt_id, place.at('prompt_id'));
    const manifest = this.pin('manifest', content.tool_manifest, place.at('tool_manifest'));
    this.manifest = manifest;
    if (manifest) this.pinTools(manifest);
    content.retrieval?.scope.forEach((id, index) => {
      this.pin('corpus', id, place.at('retrieval', 'scope', index));
    });
  }

  get budget(): number {
    return this.route?.content.retrieval?.budget ?? DEFAULT_BUDGET;
  }

  /** A capability that a step names, whether or not the step calls it. */
  capability(id: string, place: Place): Document<'capability'> | undefined {
    const { route, manifest } = this;
    this.namesTool = true;
    if (route && !route.content.tool_manifest) {
      if (!route.content.workflow_id) return this.pin('capability', id, place);
      const message = `${quoted(id)} is a tool, so route ${quoted(route.id)} needs a "tool_manifest"`;
      this.problems.error(place, 'MISSING_MANIFEST', message);
    } else if (manifest && !this.listed.has(id)) {
      const hint = this.library.get('capability', id) ? '' : didYouMean(id, this.listed.keys());
      const message = `${quoted(id)} is not in manifest ${quoted(manifest.id)}${hint}`;
      this.problems.error(place, 'UNKNOWN_TOOL', message);
    } else if (route) return this.listed.get(id) ?? this.library.get('capability', id);
    else return this.library.follow('capability', id, place);
    return undefined;
  }

  /** Puts a capability that the run may call into the plan, with its `reconcile` tool. */
  addTool(capability: Document<'capability'> | undefined, place: Place): void {
    if (!capability || this.tools.has(capability.id)) return;
    const { id, content } = capability;
    if (content.kind === 'agent') {
      const message = `${quoted(id)} starts a route, but only a domain tool can be used here`;
      return this.problems.error(place, 'INVALID_VALUE', message);
    }
    const at = capability.place.at('reconcile');
    const reconcile =
      this.listed.get(content.reconcile ?? '') ?? this.pin('capability', content.reconcile, at);
    this.called.add(capability);
    this.tools.set(id, capabilityTool(content, reconcile?.content));
    this.addTool(reconcile, at);
  }

  addChild(route: string, capability: Document<'capability'>, place: Place): void {
    const known = this.library.follow('route', route, capability.place.at('invoke', 'route_id'));
    this.called.add(capability);
    if (known && !this.children.has(route)) this.children.set(route, place);
  }

  addSignal(id: string, place: Place): void {
    const signal = this.pin('signal', id, place);
    if (signal) this.signals.set(id, { id, schema: signal.content.schema });
  }

  addCalendar(id: string, place: Place): void {
    const calendar = this.pin('calendar', id, place);
    if (calendar) this.calendars.set(id, calendarOf(calendar.content));
  }

  corpus(id: string, place: Place): ToolExecutor['corpus'] {
    const { route, budget } = this;
    const scope = route?.content.retrieval?.scope ?? [];
    this.retrieves = true;
    if (route && !scope.includes(id)) {
      const message = `corpus ${quoted(id)} is not in the "retrieval.scope" of route ${quoted(route.id)}`;
      this.problems.error(place, 'UNKNOWN_CORPUS', message + didYouMean(id, scope));
    }
    const corpus = route ? this.library.get('corpus', id) : this.pin('corpus', id, place);
    return { id, collection: corpus?.content.collection ?? id, budget };
  }

  /** The corpora that a prefetch stage asks. */
  prefetched(place: Place): Corpora {
    const retrieval = this.route?.content.retrieval;
    if (this.route && retrieval?.mode !== 'prefetch') {
      const message = `a prefetch stage needs "retrieval.mode: prefetch" on route ${quoted(this.route.id)}`;
      this.problems.error(place, 'MISSING_RETRIEVAL', message);
      return [];
    }
    return [...new Set(retrieval?.scope)].flatMap((id) => {
      const corpus = this.library.get('corpus', id);
      if (!corpus) return [];
      const { invoke, collection = id } = corpus.content;
      if (!invoke) {
        this.problems.error(corpus.place, 'MISSING_KEY', '"invoke" is required for a prefetch');
        return [];
      }
      checkRetry(corpus.content.retry, corpus.place, this.problems);
      const tool = corpusTool(corpus.content, invoke);
      this.tools.set(tool.id, tool);
      return [{ id, tool: tool.id, collection }];
    });
  }

  /**
   * Call this after every step is compiled. It refuses a manifest or a retrieval that no step uses.
   */
  refuseUnused(): void {
    if (!this.route) return;
    const { content, place } = this.route;
    if (content.tool_manifest && !this.namesTool) {
      const message = '"tool_manifest" must be left out, since no step names a tool';
      this.problems.error(place.at('tool_manifest').key, 'MISPLACED_KEY', message);
    }
    if (content.retrieval?.mode === 'tool' && !this.retrieves) {
      const message = '"retrieval" must be left out, since no stage names a corpus';
      this.problems.error(place.at('retrieval').key, 'MISPLACED_KEY', message);
    }
  }

  private pinTools({ content, place }: Document<'manifest'>): void {
    toolsOf(content).forEach(({ id, version }, index) => {
      const capability = this.library.followVersion(id, version, place.at('tools', index));
      this.listed.set(id, capability);
      if (capability) this.pinned.add(capability);
    });
  }

  private pin<K extends DocumentKind>(
    kind: K,
    id: string | undefined,
    at: Place,
  ): Document<K> | undefined {
    const document = id === undefined ? undefined : this.library.follow(kind, id, at);
    if (document) this.pinned.add(document);
    return document;
  }
}
