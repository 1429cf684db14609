import { Config } from '../../../generators/config/config.js';
import type { Ledger } from '../../../generators/ledger/ledger.js';
import { policyWith } from '../../../generators/policy/standing.js';
import { buildProject } from '../../../generators/project/project.js';
import { firstLedger, trialOfGraph } from '../../../generators/project/rollout.js';
import { renderProject } from '../../../generators/render/render-project.js';
import { assess, type Assessment } from '../../../generators/rollout/assess.js';
import { beta, component, SURGE, UNAVAILABLE } from '../graphs.js';

// A stand-in for Git, a syncer and one node around several graphs, which the real `assess` runs on. A tag that starts
// with x crashes.

export interface SimulatedRole {
  readonly replicas: number;
  readonly gpus: number;
  readonly surge?: number;
  readonly unavailable?: number;
}

export interface Source {
  readonly tag: string;
  readonly roles: Readonly<Record<string, SimulatedRole>>;
  readonly config?: Record<string, unknown>;
}

type Phase = 'pending' | 'starting' | 'ready' | 'crashed' | 'stopping';

interface Pod {
  readonly workload: any;
  readonly gpus: number;
  phase: Phase;
  object?: any;
}

export const NOW = Date.parse('2026-03-02T12:00:00Z');
const LONG_AGO = '2026-03-02T11:59:00Z';
let podNumber = 0;

function podObject({ workload: { metadata, spec }, phase }: Pod) {
  const condition = (type, holds) => ({ type, status: holds ? 'True' : 'False', lastTransitionTime: LONG_AGO });
  const { labels } = spec.template.metadata;
  const deletionTimestamp = phase === 'stopping' ? LONG_AGO : undefined;
  return {
    kind: 'Pod',
    metadata: {
      name: `pod-${podNumber++}`,
      namespace: metadata.namespace,
      labels,
      creationTimestamp: LONG_AGO,
      deletionTimestamp,
    },
    status: {
      conditions: [condition('PodScheduled', phase !== 'pending'), condition('Ready', phase === 'ready')],
      containerStatuses: phase === 'crashed' ? [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] : [],
    },
  };
}

export class SimulatedGraph {
  ledger?: Ledger;
  project: any;
  isSynced = false;
  applied: any[] = [];
  pods: Pod[] = [];
  adapters: any[] = [];

  constructor(
    readonly name: string,
    public source: Source,
    public group: object,
  ) {
    this.load();
    this.commit(firstLedger(this.project, this.project.graphs[0]));
    this.sync();
    for (const pod of this.pods) pod.phase = 'ready';
  }

  load() {
    const { tag, roles, config } = this.source;
    const components = Object.entries(roles).map(([role, { replicas, gpus, surge, unavailable }]) =>
      component(role, role, {
        replicas,
        runtimeVersionOverride: '1.4.0',
        scalingAdapter: config?.autoscaling ? {} : undefined,
        annotations: { [SURGE]: surge?.toString(), [UNAVAILABLE]: unavailable?.toString() },
        main: { image: `registry.example.com/vllm:${tag}`, resources: { limits: { 'nvidia.com/gpu': `${gpus}` } } },
      }),
    );
    const documents = [{ manifest: beta(components, {}, { name: this.name }), origin: { file: 'graph.yaml' } }];
    const input = {
      config: Config.parse({ soakSeconds: 0, ...config }),
      documents,
      ledgers: this.ledger ? [this.ledger] : [],
    };
    this.project = { ...buildProject(input), path: this.name, group: this.group };
    this.isSynced = false;
  }

  edit(change: Partial<Source>) {
    this.source = { ...this.source, ...change };
    this.load();
  }

  commit(ledger?: Ledger) {
    this.ledger = JSON.parse(JSON.stringify(ledger));
    this.load();
  }

  /** Gives whether the order was taken. */
  order(give): boolean {
    const trial = trialOfGraph(this.project.graphs[0], this.project.config)!;
    const { candidate, action } = give(trial, {});
    if (action) this.commit({ ...this.ledger!, policy: policyWith(trial, candidate) });
    return Boolean(action);
  }

  ask(role: string, replicas: number) {
    const name = `${this.name}-${role}`;
    const adapter = { kind: 'DynamoGraphDeploymentScalingAdapter', metadata: { name }, spec: { replicas } };
    this.adapters = [...this.adapters.filter(({ metadata }) => metadata.name !== name), adapter];
  }

  /** Applies the render, and lets each Deployment add pods or stop them, unready ones first. */
  sync() {
    this.applied = renderProject(this.project, { syncer: 'flux' }).map((object) => ({
      ...object,
      metadata: { ...object.metadata, uid: object.metadata.name },
      status: { observedGeneration: 0 },
    }));
    for (const workload of this.applied.filter(({ kind }) => kind === 'Deployment')) {
      const own = this.pods.filter(
        (pod) => pod.workload.metadata.name === workload.metadata.name && pod.phase !== 'stopping',
      );
      const gpus = Number(workload.spec.template.spec.containers[0].resources.limits['nvidia.com/gpu']);
      for (let count = own.length; count < workload.spec.replicas; count++)
        this.pods.push({ workload, gpus, phase: 'pending' });
      own.sort((a, b) => Number(b.phase === 'ready') - Number(a.phase === 'ready'));
      for (const pod of own.slice(workload.spec.replicas))
        this.set(pod, pod.phase === 'pending' ? undefined : 'stopping');
    }
    this.isSynced = true;
  }

  set(pod: Pod, phase: Phase | undefined) {
    if (phase) Object.assign(pod, { phase, object: undefined });
    else this.pods = this.pods.filter((other) => other !== pod);
  }

  get objects() {
    return [...this.applied, ...this.adapters, ...this.pods.map((pod) => (pod.object ??= podObject(pod)))];
  }
}

export class SimulatedFleet {
  assessment?: Assessment;
  now = NOW;
  /** Whether deadlines run, as if every step had been taken at NOW. */
  keepsTime = false;
  /** Added to what `assess` is told of the fleet. */
  view = {};

  constructor(
    readonly graphs: SimulatedGraph[],
    /** The node's. */
    readonly gpus = Infinity,
  ) {}

  /** Those that pods hold, or with `pending`, also wait for. */
  gpusInUse(pending = false): number {
    const pods = this.graphs.flatMap((graph) => graph.pods).filter(({ phase }) => pending || phase !== 'pending');
    return pods.reduce((total, { gpus }) => total + gpus, 0);
  }

  assess(): Assessment {
    const projects = this.graphs.map(({ project }) => project);
    const live = new Map(this.graphs.map(({ name, objects }) => [`llm/${name}`, objects]));
    const fleet = { faults: [], projects, unloaded: [], ...this.view };
    const waitTimes = new Map([...live.keys()].map((key) => [key, { steppedAt: NOW }]));
    const view = {
      live,
      waitTimes: this.keepsTime ? waitTimes : undefined,
      argoNamespace: 'argocd',
      applications: new Map(),
      fleet,
    };
    return (this.assessment = assess(projects, view, this.now, this.assessment));
  }

  /** What can happen by itself. */
  events(): { kind: string; label: string; happen(): void }[] {
    const { changes } = this.assess();
    const label = changes.map(({ path, action, summary }) => `${action} ${path}: ${summary}`).join('; ');
    const commit = () =>
      changes.forEach(({ path, ledger }) => this.graphs.find(({ name }) => name === path)!.commit(ledger));
    const free = this.gpus - this.gpusInUse();
    const nextOf = ({ phase, gpus, workload }: Pod): [Phase?] | undefined => {
      if (phase === 'pending') return gpus <= free ? ['starting'] : undefined;
      if (phase === 'starting')
        return [/:x/.test(workload.spec.template.spec.containers[0].image) ? 'crashed' : 'ready'];
      return phase === 'stopping' ? [] : undefined;
    };
    return [
      ...(changes.length > 0 ? [{ kind: 'commit', label, happen: commit }] : []),
      ...this.graphs.flatMap((graph) => [
        ...(graph.isSynced ? [] : [{ kind: 'sync', label: '', happen: () => graph.sync() }]),
        ...graph.pods.flatMap((pod) => {
          const next = nextOf(pod);
          return next ? { kind: 'pod', label: '', happen: () => graph.set(pod, next[0]) } : [];
        }),
      ]),
    ];
  }

  /** Lets all happen that will, in a fixed order. Gives the most GPUs that pods held or waited for. */
  settle(): number {
    let peak = this.gpusInUse(true);
    for (let count = 0, [event] = this.events(); event; [event] = this.events()) {
      if (count++ > 5000) throw new Error(`the fleet does not come to rest: ${event.label}`);
      event.happen();
      peak = Math.max(peak, this.gpusInUse(true));
    }
    return peak;
  }

  /** By graph, its reason or `done`. */
  get outcomes(): string[] {
    return this.assess().statuses.map(({ state, reason }) => reason ?? state);
  }
}
