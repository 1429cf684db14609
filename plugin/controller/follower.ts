import { namespacedName } from '../../generators/kube/object-name.js';
import type { Cluster } from '../cluster/client.js';
import type { LiveGraphs } from '../cluster/live-graphs.js';
import { delay } from '../system/delay.js';
import type { Folder } from './folders.js';
import { InformerCache } from './informer.js';
import { subjectsOf, surveyGraph, type GraphAssessment } from './survey.js';

/** Lets the events of one sync, or of many pods, be judged together. */
const GATHER_MS = 25;

function retryAtOf({ decision }: GraphAssessment): number {
  return (decision.kind === 'wait' && decision.retryAt) || Infinity;
}

/** Keeps a survey of each graph up to date from watches, redoing only those that something has touched. */
export class Follower {
  /** All that the watches showed at the last survey. */
  live: LiveGraphs = new Map();
  readonly #mirror: InformerCache;
  readonly #signal: AbortSignal;
  readonly #touched = new Set<string>();
  #surveys = new Map<string, GraphAssessment>();
  #wake = new AbortController();

  constructor(cluster: Cluster, argoNamespace: string, signal: AbortSignal, onError: (error: Error) => void) {
    this.#signal = signal;
    signal.addEventListener('abort', () => this.#wake.abort());
    this.#mirror = new InformerCache(cluster, argoNamespace, {
      onError,
      onChange: (key) => {
        this.#touched.add(key);
        this.#wake.abort();
      },
    });
  }

  get isCurrent(): boolean {
    return this.#mirror.isCurrent();
  }

  async surveys(folders: readonly Folder[]): Promise<GraphAssessment[]> {
    const subjects = subjectsOf(folders);
    const touched = new Set(this.#touched);
    this.#touched.clear();
    if (!this.#signal.aborted) this.#wake = new AbortController();
    const earlier = this.#surveys;
    this.#surveys = new Map();
    const view = await this.#mirror.view(subjects);
    this.live = view.live;
    for (const subject of subjects) {
      const key = namespacedName(subject.graph);
      const known = earlier.get(key);
      const stands =
        known?.graph === subject.graph &&
        known.graph.absence?.kind !== 'replaced' &&
        retryAtOf(known) > Date.now() &&
        !touched.has(key) &&
        !(known.applicationName && touched.has(namespacedName(known.applicationName)));
      this.#surveys.set(key, stands ? known : surveyGraph(subject, view));
    }
    return [...this.#surveys.values()];
  }

  /** Waits until the cluster changes, a soak ends or `deadline` comes, in epoch milliseconds. */
  async wait(deadline: number): Promise<void> {
    const until = [...this.#surveys.values()].reduce((first, survey) => Math.min(first, retryAtOf(survey)), deadline);
    await delay(Math.max(0, until - Date.now()), this.#wake.signal);
    await delay(GATHER_MS, this.#signal);
  }

  /** Tries again for the kinds that could not be watched. */
  retryMissing(): void {
    if (this.#mirror.forgetMissing()) this.#surveys.clear();
  }

  close(): void {
    this.#mirror.close();
  }
}
