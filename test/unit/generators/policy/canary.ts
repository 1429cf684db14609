import { withSample } from '../../../../generators/policy/measurement.js';
import { policyWith } from '../../../../generators/policy/standing.js';
import { readWorkerMetrics } from '../../../../generators/policy/worker-metrics.js';
import { trialOfGraph } from '../../../../generators/project/rollout.js';
import { writeLedger } from '../../../../plugin/folder/ledger-store.js';
import { printYaml } from '../../../../plugin/yaml/print.js';
import { writeFiles } from '../../../support/cli.js';
import { metricsText } from '../../../support/dynamo-answers.js';
import { ago, NOW, Scene } from '../rollout/scene.js';

export const KEY = 'default/chat';
export const DAY = 86_400;

/** The parts of a view that say how many seconds ago the last commit was, and this wait was first seen. */
export const waited = (committed, seen = 0, isWatched = seen > 0) => ({
  waitTimes: new Map([[KEY, { steppedAt: ago(committed), ruledAt: ago(committed), firstSeenAt: ago(seen) }]]),
  isWatched,
});

export const outcomeOf = ({ statuses: [status], changes }: any) =>
  [status.state, status.reason, ...changes.map(({ action }) => action)].filter(Boolean).join(' ');

/** A scene with `rollout` settings, whose pods have owners and containers, and so can be asked. */
export class Canary extends Scene {
  constructor(rollout?, graph = {}) {
    super('chat', graph);
    writeFiles(this.folder, { 'wavegate.yaml': printYaml({ soakSeconds: 30, deadlineSeconds: 60, rollout }) });
    this.run();
  }

  override sync() {
    super.sync();
    for (const { metadata, spec } of this.objects.filter(({ kind }) => kind === 'Deployment')) {
      const ownerReferences = [{ name: `${metadata.name}-abc`, controller: true }];
      for (const pod of this.objects.filter(({ kind }) => kind === 'Pod')) {
        if (pod.metadata.labels !== spec.template.metadata.labels) continue;
        Object.assign(pod, { spec: spec.template.spec, metadata: { ...pod.metadata, ownerReferences } });
      }
    }
    return this;
  }

  /** Commits and syncs until nothing is due. `more` gives the rest of each view. */
  run(more = (_scene: Canary): object => ({})) {
    for (let commits = 0; commits < 30; commits++) {
      const [change] = this.assess(more(this.sync())).changes;
      if (!change) return this;
      writeLedger(this.project.ledgerDir, change.ledger!);
    }
    throw new Error('the commits do not end');
  }

  upgrade(more?) {
    return this.edit({ tag: '1.4.0' }).run(more);
  }

  /** As a person's command does. */
  order(give) {
    const { graphs, config, ledgerDir } = this.project;
    const trial = trialOfGraph(graphs[0], config)!;
    writeLedger(ledgerDir, { ...graphs[0].ledger!, policy: policyWith(trial, give(trial, {}).candidate) });
    return this;
  }

  /** Such as `1.3.0:2 1.4.0:1`. */
  get counts() {
    const tagOf = ({ template }) => template.spec.containers[0].image.split(':')[1];
    const counts = this.workloads.map(({ spec }) => `${tagOf(spec)}:${spec.replicas}`);
    return counts.sort().join(' ');
  }

  /** What each frontend answers, given the models by image tag: `{'1.3.0': ['chat']}`. */
  routing(tables: any[], { adapters = [] as string[], age = 0, most = Infinity } = {}) {
    const routesIn = (table) =>
      this.workloads.flatMap(({ spec: { replicas, template } }) => {
        const [{ image, env }] = template.spec.containers;
        const valueOf = (variable) => env.find(({ name }) => name === variable).value;
        const dynamoNamespace = `${valueOf('DYN_NAMESPACE')}-${valueOf('DYN_NAMESPACE_WORKER_SUFFIX')}`;
        const workers = new Map([['aggregated', Math.min(replicas, most)]]);
        return (replicas > 0 ? (table[image.split(':')[1]] ?? []) : []).map((model) => ({
          model,
          dynamoNamespace,
          workers,
        }));
      });
    const frontends = this.objects.filter(({ kind, metadata }) => kind === 'Pod' && /frontend/.test(metadata.name));
    const answerOf = (table) => (table ? { value: routesIn(table) } : { problem: 'it cannot be reached' });
    const routes = new Map(frontends.map(({ metadata }, at) => [metadata.name, answerOf(tables[at])]));
    return { answers: new Map([[KEY, { routing: { at: ago(age), routes, adapters } }]]) };
  }

  /** A measurement of ten minutes that ended `age` seconds ago. Each old worker serves 100 requests a sample. */
  measured(fresh: (sample) => string | undefined, { age = 0, query = undefined as any } = {}) {
    const order = this.assess().graphs[0].inquiry!.measuring!;
    let measurement;
    for (const [sample, seconds] of [600, 30, 20, 10, 0].entries()) {
      const workers = order.workers.map((worker) => {
        const value = readWorkerMetrics((worker.side === 'new' ? fresh(sample) : metricsText(sample * 100)) ?? '');
        return { ...worker, answer: value ? { value } : { problem: 'it hangs' } };
      });
      const queries = order.queries.map((text) => (text ? query : undefined));
      measurement = withSample(measurement, order, { at: NOW - (age + seconds) * 1000, workers, queries });
    }
    return { answers: new Map([[KEY, { measurement }]]) };
  }
}
