import { SCALING_ADAPTER } from '../../generators/kube/kinds.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { AdapterWrite } from '../../generators/rollout/adapters.js';
import type { Assessment } from '../../generators/rollout/assess.js';
import { hasStatus, type Cluster } from '../cluster/client.js';
import { messageOf, sayOnce } from '../system/terminal.js';

/** A write that was refused, or that a watch has yet to show, is not made again sooner than this. */
const REPEAT_MS = 5000;

/** Makes the autoscaled roles' adapters, and keeps their status at the ledger's counts. */
export class AdapterKeeper {
  readonly #sentAt = new Map<string, number>();

  constructor(private readonly cluster: Cluster) {}

  /** When to look again, even if nothing else happens. */
  get dueAt(): number {
    return [...this.#sentAt.values()].reduce((first, at) => Math.min(first, at + REPEAT_MS), Infinity);
  }

  async keep({ graphs }: Assessment): Promise<void> {
    const writes = new Map(
      graphs.flatMap(({ scaling }) => scaling?.writes ?? []).map((each) => [JSON.stringify(each), each]),
    );
    for (const [key, at] of this.#sentAt)
      if (!writes.has(key) || at + REPEAT_MS <= Date.now()) this.#sentAt.delete(key);
    for (const [key, write] of writes) {
      if (this.#sentAt.has(key)) continue;
      this.#sentAt.set(key, Date.now());
      await this.#write(write).catch((error: unknown) => {
        const remedy = hasStatus(error, 404) ? ': apply `wavegate install --crds`' : '';
        sayOnce(`warning: the adapter ${namespacedName(write)} takes no scale: ${messageOf(error)}${remedy}`);
      });
    }
  }

  async #write({ create, status, ...name }: AdapterWrite): Promise<void> {
    const isTaken = (error: unknown): boolean | Promise<never> => hasStatus(error, 409) || Promise.reject(error);
    if (create && (await this.cluster.create(SCALING_ADAPTER, create).catch(isTaken)) === true) return;
    await this.cluster.patchStatus(SCALING_ADAPTER, name, status);
  }
}
