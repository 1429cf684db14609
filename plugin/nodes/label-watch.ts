import { EventEmitter, once } from 'node:events';
import { counted } from '../../generators/base/text.js';
import type { Manifest } from '../../generators/kube/manifest.js';
import { driversOf } from '../../generators/nodes/driver-owner.js';
import { nodeEventMatters, policyEventMatters } from '../../generators/nodes/label-events.js';
import { formatChange, type NodeChange } from '../../generators/nodes/label-plan.js';
import { RevertGuard } from '../../generators/nodes/revert-guard.js';
import type { Cluster, Resource } from '../cluster/client.js';
import { CLUSTER_POLICIES, GPU_CLUSTERS, NODES, NVIDIA_DRIVERS } from '../cluster/resources.js';
import { watchResource, type WatchedObjects, type WatchOptions } from '../cluster/watch.js';
import { backoff, delay } from '../system/delay.js';
import { messageOf } from '../system/terminal.js';
import { labelPatchOf, NO_POLICY, readLabelPlan, readPolicy } from './label.js';
import { onlyNews, type Output } from './output.js';
import { patchNodes } from './patch-nodes.js';

export interface LabelWatchOptions {
  readonly write: boolean;
  readonly signal: AbortSignal;
  /** How soon to look again at a change that was put off. */
  readonly deferSeconds?: number;
}

type LabelOutcome = 'done' | 'deferred' | 'failed';

/** Runs a pass over the watched nodes. The policy and drivers are few, so each pass reads them afresh. */
class Reconciler {
  defaultWorkload: string | undefined;
  readonly #guard = new RevertGuard();
  /** What our own patches made of a node, until the watch catches up. */
  readonly #patched = new WeakMap<Manifest, Manifest>();
  readonly #printNews: (lines: readonly string[]) => void;
  readonly #sayNews: (lines: readonly string[]) => void;

  constructor(
    private readonly cluster: Cluster,
    private readonly options: LabelWatchOptions,
    private readonly output: Output,
  ) {
    this.#printNews = onlyNews(output.print);
    this.#sayNews = onlyNews(output.say);
  }

  async pass(nodes: WatchedObjects): Promise<LabelOutcome> {
    const notes: string[] = [];
    const outcome = await this.#reconcile(nodes, notes).catch((error: unknown): LabelOutcome => {
      notes.push(`error: ${messageOf(error)}`);
      return 'failed';
    });
    this.#sayNews(notes);
    return outcome;
  }

  async #reconcile(watched: WatchedObjects, notes: string[]): Promise<LabelOutcome> {
    const policy = await readPolicy(this.cluster);
    this.defaultWorkload = policy?.defaultWorkload;
    if (!policy) {
      notes.push(NO_POLICY);
      return 'done';
    }
    if (!watched.isCurrent()) return 'failed';
    const nodes = watched.items().map((node) => this.#latest(node));
    const plan = await readLabelPlan(this.cluster, policy, nodes);
    const { write, signal } = this.options;
    if (!write) this.#printNews(plan.changes.map(formatChange));

    const changes = this.#uncontested(plan.changes, notes);
    let written = 0;
    const { conflicts, faults } = await patchNodes(this.cluster, {
      changes: write ? changes : [],
      patchOf: labelPatchOf,
      signal,
      onWritten: (change, patched) => {
        written++;
        this.#patched.set(change.node, patched);
        this.#guard.record(change, performance.now());
        this.output.print(formatChange(change));
      },
    });
    const errors = [...plan.faults, ...faults].map(({ message }) => `error: ${message}`);
    notes.push(...plan.warnings, ...errors);
    if (errors.length + conflicts.length > 0) return 'failed';
    const all = counted(nodes.length, 'node');
    this.output.say(write ? `Changed ${written} of ${all}.` : `${changes.length} of ${all} would change.`);
    return plan.deferred.length > 0 || changes.length < plan.changes.length ? 'deferred' : 'done';
  }

  #latest(node: Manifest): Manifest {
    const patched = this.#patched.get(node);
    return patched ? this.#latest(patched) : node;
  }

  #uncontested(changes: readonly NodeChange[], notes: string[]): NodeChange[] {
    const now = performance.now();
    this.#guard.forgetOld(now);
    return changes.filter((change) => {
      const label = this.#guard.contestedLabel(change, now);
      const { name } = change.node.metadata;
      if (label)
        notes.push(`warning: another writer keeps reverting ${label} on ${name}, so that node is left alone for now`);
      return !label;
    });
  }
}

/** Keeps the labels right until `signal` aborts. Events that come during a pass share the next one. */
export async function watchLabels(cluster: Cluster, options: LabelWatchOptions, output: Output): Promise<void> {
  // The watches must also end when one of them cannot start.
  const ended = new AbortController();
  const signal = AbortSignal.any([options.signal, ended.signal]);
  const reconciler = new Reconciler(cluster, options, output);
  const alarm = new EventEmitter();
  let isDue = true;
  let timer: NodeJS.Timeout | undefined;

  function wakeIf(matters: boolean): void {
    if (!matters) return;
    isDue = true;
    alarm.emit('wake');
  }

  function watch(
    resource: Resource,
    matters: (...event: Parameters<WatchOptions['onChange']>) => boolean,
  ): Promise<WatchedObjects> {
    const warn = onlyNews(output.say);
    return watchResource(cluster, resource, {
      signal,
      ifServed: resource !== NODES,
      onChange: (object, previous) => wakeIf(matters(object, previous)),
      onError: (error) => warn([`warning: ${error.message}`]),
    });
  }

  try {
    await watch(CLUSTER_POLICIES, policyEventMatters);
    await watch(GPU_CLUSTERS, policyEventMatters);
    const drivers = await watch(NVIDIA_DRIVERS, policyEventMatters);
    const nodes = await watch(NODES, (node, previous) =>
      nodeEventMatters(node, previous, {
        defaultWorkload: reconciler.defaultWorkload,
        drivers: drivers.isCurrent() ? driversOf(drivers.items()) : undefined,
      }),
    );
    let failures = 0;
    for (;;) {
      if (!isDue) await once(alarm, 'wake', { signal }).catch(() => undefined);
      if (signal.aborted) return;
      isDue = false;
      clearTimeout(timer);
      const outcome = await reconciler.pass(nodes);
      if (outcome === 'deferred') timer = setTimeout(wakeIf, (options.deferSeconds ?? 30) * 1000, true);
      if (outcome === 'failed') await delay(backoff(failures), signal);
      failures = outcome === 'failed' ? failures + 1 : 0;
      wakeIf(outcome === 'failed');
    }
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}
