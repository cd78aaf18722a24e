import {
  businessKeys,
  type Caller,
  canSee,
  freesKey,
  oversees,
  type Relatives,
} from '@interlock/interpreter';
import type { Namespace, RouteRef } from '@interlock/namespaces';
import type { Workflow } from '@interlock/plan';
import { ServiceError } from '@interlock/service';
import { viewRun } from '@interlock/views';
import { Inject, Injectable } from '@nestjs/common';
import { isInTime } from '../clock/is-in-time';
import type { PendingCommit } from '../runs/pending-commit';
import { RunReader } from '../runs/run-reader';
import type { RunSnapshot } from '../runs/run-snapshot';
import { uniqueKey } from '../store/keys';
import { RunRows } from '../store/run-rows';
import type { NamespaceScope } from '../store/scope';
import { UniqueKeyStore } from '../store/unique-key-store';
import { EarlierKeys } from './earlier-keys';
import { loadIntact } from './load-intact';
import { type UniqueValue, uniqueValuesOf } from './unique-values';

/** How long a start waits for the route's earlier runs to be read. */
const PATIENCE_MS = 5000;

export type KeyState =
  | { readonly kind: 'free' }
  /** The route's earlier runs are still being read, or the parent must first commit what it has. */
  | { readonly kind: 'unknown' }
  /** `workflow` is the version whose rule gives the key. */
  | { readonly kind: 'held'; readonly by: string; readonly workflow: Workflow };

/**
 * Decides whether a new run may have its unique key. Between starts that come at the same time, the
 * commit decides: the loser's is refused, and it asks here again.
 */
@Injectable()
export class UniqueKeys {
  constructor(
    @Inject(UniqueKeyStore) private readonly store: UniqueKeyStore,
    @Inject(EarlierKeys) private readonly earlier: EarlierKeys,
    @Inject(RunRows) private readonly rows: RunRows,
    @Inject(RunReader) private readonly reader: RunReader,
  ) {}

  /** Throws unless the run may start. */
  async check(start: PendingCommit, caller?: Caller): Promise<void> {
    const state = await this.stateOf(start);
    if (state.kind === 'free') return;
    if (state.kind === 'held') throw await this.duplicate(start.route, state, caller);
    const why = `The earlier runs of ${start.route.id} are still being read for their unique keys`;
    throw new ServiceError('UNAVAILABLE', `${why}. Try again.`);
  }

  /** For a child, `parent` is the commit that starts it. */
  async stateOf(start: PendingCommit, parent?: PendingCommit): Promise<KeyState> {
    for (const unique of uniqueValuesOf(start)) {
      const state = await this.stateOfValue(start.route, unique, parent);
      if (state.kind !== 'free') return state;
    }
    return { kind: 'free' };
  }

  private async stateOfValue(
    route: RouteRef,
    { workflow, rule, value }: UniqueValue,
    parent?: PendingCommit,
  ): Promise<KeyState> {
    const twin = parent?.children.find(
      (child) =>
        child.route.id === route.id && uniqueValuesOf(child).some((each) => each.value === value),
    );
    if (twin) return { kind: 'held', by: twin.run.id, workflow };

    if (!(await isInTime(this.earlier.catchUp(route, workflow, rule), PATIENCE_MS)))
      return { kind: 'unknown' };
    for (const id of await this.store.holdersOf(uniqueKey(route, value))) {
      if (await this.releaseIfFree(route.namespace, id)) continue;
      // The parent may have given that child up in this very commit, which is not stored yet.
      const mayChange = parent?.links.length && parent.run.children.some(({ run }) => run === id);
      return mayChange ? { kind: 'unknown' } : { kind: 'held', by: id, workflow };
    }
    return { kind: 'free' };
  }

  /** An erased run cannot show that it left no write, so this comes before its erasure. */
  async releaseFree(scope: NamespaceScope, ids: readonly string[]): Promise<void> {
    for (const id of await this.store.holdersAmong(ids)) await this.releaseIfFree(scope, id);
  }

  private async releaseIfFree(scope: NamespaceScope, id: string): Promise<boolean> {
    const relatives: Relatives = async (each) => {
      const snapshot = await this.read(scope, each);
      return snapshot && { run: snapshot.run, workflow: snapshot.plan.plan.workflow };
    };
    const holder = await relatives(id);
    if (!holder || !(await freesKey(holder.run, relatives))) return false;
    await this.store.release(id);
    return true;
  }

  private async read(scope: NamespaceScope, id: string): Promise<RunSnapshot | undefined> {
    const row = await this.rows.read(scope, id);
    return row && loadIntact(this.reader, row);
  }

  private async duplicate(
    route: RouteRef,
    { by: id, workflow }: Extract<KeyState, { kind: 'held' }>,
    caller?: Caller,
  ): Promise<ServiceError> {
    const message = `Another run of ${route.id} has the same ${workflow.unique}`;
    const first = caller && (await this.shownTo(caller, route.namespace, id, workflow));
    if (!first) return new ServiceError('DUPLICATE_RUN', `${message}.`);
    const run = viewRun(
      { plan: first.plan.plan, planDigest: first.plan.digest, run: first.run },
      caller,
    );
    return new ServiceError('DUPLICATE_RUN', `${message}: ${id}.`, { run });
  }

  /** Naming a run says that it has this key, so the key must not be private or masked in it. */
  private async shownTo(
    caller: Caller,
    namespace: Namespace,
    id: string,
    workflow: Workflow,
  ): Promise<RunSnapshot | undefined> {
    const first = await this.read(namespace, id);
    if (!first || !canSee(first.run, caller)) return undefined;
    const run = oversees(caller) ? { ...first.run, private: false } : first.run;
    return Object.hasOwn(businessKeys(workflow, run) ?? {}, workflow.unique ?? '')
      ? first
      : undefined;
  }
}
