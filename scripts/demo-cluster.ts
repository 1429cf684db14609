import { fieldsOf } from '../generators/base/records.js';
import { imageTagsOf } from '../generators/graph/image-tags.js';
import { namespacedName, type Manifest } from '../generators/kube/manifest.js';
import type { Ledger } from '../generators/ledger/ledger.js';
import { applyState, passTime, steadyCluster } from '../generators/planner/cluster-model.js';
import type { Observation, ObservedReplica } from '../generators/planner/observation.js';
import type { MeasuringOrder, Sample } from '../generators/policy/inquiry.js';
import { withSample, type Answers } from '../generators/policy/measurement.js';
import type { Project } from '../generators/project/project.js';
import { renderProject } from '../generators/render/render-project.js';
import type { GraphAssessment } from '../generators/rollout/assess-graph.js';
import { BROKEN_TAG } from './demo-repository.js';

const REQUESTS_A_SAMPLE = 120;
const SECONDS = { old: { ttft: 0.21, itl: 0.035 }, new: { ttft: 0.19, itl: 0.031 } };

function podsOf(workload: Manifest, run: ObservedReplica, isBroken: boolean): Manifest[] {
  const { name, namespace } = workload.metadata;
  const template = fieldsOf(fieldsOf(workload.spec).template);
  const since = new Date(run.readySince ?? 0).toISOString();
  const isReady = run.readySince !== undefined;
  return Array.from({ length: run.count ?? 1 }, (_, at) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      ...fieldsOf(template.metadata),
      name: `${name}-${(run.index ?? 0) + at}`,
      namespace,
      ownerReferences: [{ name, controller: true }],
      creationTimestamp: since,
      ...(run.terminating && { deletionTimestamp: new Date().toISOString() }),
    },
    spec: template.spec,
    status: {
      conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False', lastTransitionTime: since }],
      containerStatuses: isBroken && !isReady ? [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] : [],
    },
  }));
}

function isBrokenIn({ generations }: Ledger, id: string): boolean {
  return generations.some((each) => each.id === id && imageTagsOf(each.source) === BROKEN_TAG);
}

/** The planner's model of each graph, as the objects and the metrics that a real cluster would give. */
export class ModelCluster {
  readonly answers = new Map<string, Answers>();
  readonly #models = new Map<string, Observation>();
  #samples = 0;

  /** Syncs each graph's new step or, if it has none, lets its pods stop or start. Gives all that then runs. */
  advance(projects: readonly Project[]): Manifest[] {
    return projects.flatMap((project) => [
      ...renderProject(project).map((object) => ({
        ...object,
        metadata: { ...object.metadata, uid: object.metadata.name, generation: 1 },
        status: { observedGeneration: 1 },
      })),
      ...project.graphs.flatMap(({ ledger }) => (ledger ? this.#podsAfterTick(ledger) : [])),
    ]);
  }

  /** Made-up metrics for each canary that is at a hold. */
  measure(graphs: readonly GraphAssessment[]): void {
    this.#samples++;
    for (const { graph, inquiry } of graphs) {
      const [key, order] = [namespacedName(graph), inquiry?.measuring && { ...inquiry.measuring, warmUpMs: 0 }];
      this.answers.set(key, {
        measurement: order && withSample(this.answers.get(key)?.measurement, order, this.#sample(order)),
      });
    }
  }

  #sample({ workers }: MeasuringOrder): Sample {
    const requests = this.#samples * REQUESTS_A_SAMPLE;
    const readings = workers.map((worker) => {
      const { ttft, itl } = SECONDS[worker.side];
      const times = { ttftSum: ttft * requests, ttftCount: requests, itlSum: itl * requests, itlCount: requests };
      return { ...worker, answer: { value: { hasEngine: true, counters: { requests, failed: 0, ...times } } } };
    });
    return { at: Date.now(), workers: readings, queries: [] };
  }

  #podsAfterTick(ledger: Ledger): Manifest[] {
    const { state, generations } = ledger;
    let model = { ...(this.#models.get(namespacedName(ledger)) ?? steadyCluster(state, 0)), now: Date.now() };
    const later = passTime(model, 0);
    if (model.liveSequence !== state.sequence) model = applyState(model, state);
    else if (later && !(later.round && generations.some(({ id }) => isBrokenIn(ledger, id)))) model = later.cluster;
    this.#models.set(namespacedName(ledger), model);
    return model.roles.flatMap(({ generation, role, replicas }) => {
      const workload = generations.find(({ id }) => id === generation)?.roles[role]?.workload;
      return workload ? replicas.flatMap((run) => podsOf(workload, run, isBrokenIn(ledger, generation))) : [];
    });
  }
}
