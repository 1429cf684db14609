import { Diagnostics, formatDiagnostic } from '../base/diagnostics.js';
import { filterKeys, tidy, type Fields, type StringMap } from '../base/records.js';
import type { Config } from '../config/config.js';
import { fingerprintOf } from '../graph/fingerprint.js';
import { cleanObject } from '../kube/clean.js';
import { CLASS_LABEL, TARGET_ANNOTATION, WORKER_HASH_LABEL } from '../kube/keys.js';
import { isWorkload } from '../kube/kinds.js';
import { annotated, byIdentity, GRAPH_KIND, identityOf, Manifest, type SourceDocument } from '../kube/manifest.js';
import { compileGraphs } from '../project/compile.js';
import type { CompiledGraph } from '../project/compiled-graph.js';
import type { Project } from '../project/project.js';
import { hasBeenSynced, type LiveGraph } from './live-graph.js';
import { envOf, podLabelOf, podsOf, roleOf } from './live-workload.js';

/** What the operator adds to every pod from its own configuration. */
const INJECTED_ENV = ['ETCD_ENDPOINTS', 'MODEL_EXPRESS_URL', 'NATS_SERVER', 'PROMETHEUS_ENDPOINT'];

/** The source that the operator's pods were made from. */
export interface RunningSource {
  /** Absent if there is nothing to read it from, or it cannot be read. */
  readonly graph?: CompiledGraph;
  readonly faults: readonly string[];
  /** It has an EPP, whose InferencePool would select none of the running workers. */
  readonly lacksClassLabel: boolean;
  /** What the pods have from the operator, and Wavegate's would lack. */
  readonly injected: Pick<Config, 'env' | 'imagePullSecrets'>;
}

/** The operator copies each component into its DCD, with the graph's settings merged in. */
function graphFromDcds({ name, namespace, dcds }: LiveGraph): Manifest | undefined {
  const [first] = dcds;
  if (!first?.apiVersion.endsWith('/v1beta1')) return undefined;
  const specs = dcds.map(({ spec }) =>
    tidy(spec as Fields, (value, key) => (key === WORKER_HASH_LABEL || key === CLASS_LABEL ? undefined : value)),
  );
  const components = specs.map(({ backendFramework, ...component }) => component);
  const spec = { backendFramework: specs[0]?.backendFramework, components };
  return { apiVersion: first.apiVersion, kind: GRAPH_KIND, metadata: { name, namespace }, spec };
}

/** The operator's webhook writes one into each plugin of an EPP that has none. */
function withoutBlankPluginName(value: unknown, key: string, parentKey: string): unknown {
  return parentKey === 'plugins' && key === 'name' && value === '' ? undefined : value;
}

/** The source's other objects, with each ConfigMap as the cluster has it. */
function surroundingsOf({ passthrough }: Project, { objects }: LiveGraph): SourceDocument[] {
  const live = byIdentity(objects);
  return passthrough.flatMap(({ manifest, origin }) => {
    const running = manifest.kind === 'ConfigMap' ? live.get(identityOf(manifest)) : manifest;
    return running ? [{ manifest: running, origin }] : [];
  });
}

/** Each workload that the operator made, beside Wavegate's rendering of its component. */
function pairsOf(live: LiveGraph, graph: CompiledGraph): { running: Manifest; rendered: Manifest }[] {
  const workers = Object.values(graph.freeze('0').roles).map(({ workload }) => workload);
  const byRole = new Map([...workers, ...graph.shared().filter(isWorkload)].map((each) => [roleOf(each), each]));
  return [...live.workers, ...live.frontends].flatMap((running) => {
    const rendered = byRole.get(roleOf(running));
    return rendered && !hasBeenSynced(running) ? [{ running, rendered }] : [];
  });
}

function pullSecretsOf(workload: Manifest): string[] {
  return podsOf(workload).flatMap(({ spec }) => spec.imagePullSecrets.map(({ name }) => name));
}

function injectedInto(live: LiveGraph, graph: CompiledGraph): RunningSource['injected'] {
  const env: StringMap = {};
  const secrets = new Set<string>();
  for (const { running, rendered } of pairsOf(live, graph)) {
    for (const name of INJECTED_ENV) {
      const value = envOf(running).get(name);
      if (value && !envOf(rendered).has(name)) env[name] = value;
    }
    for (const name of pullSecretsOf(running)) if (!pullSecretsOf(rendered).includes(name)) secrets.add(name);
  }
  return { env, imagePullSecrets: [...secrets].sort() };
}

/** wavegate.yaml's variables as the running pods have them. One that they lack, or have otherwise, is a change. */
function runningEnv({ env }: Config, live: LiveGraph, graph: CompiledGraph): StringMap {
  const found: Record<string, string | undefined> = { ...env };
  for (const { running, rendered } of pairsOf(live, graph)) {
    for (const [name, value] of Object.entries(env)) {
      if (envOf(rendered).get(name) === value && envOf(running).get(name) !== value) {
        found[name] = envOf(running).get(name);
      }
    }
  }
  return filterKeys(found, (name) => found[name] !== undefined) as StringMap;
}

function withoutEpp(graph: CompiledGraph): CompiledGraph {
  const { hasEpp, ...workerSource } = graph.workerSource;
  return { ...graph, workerSource, fingerprint: fingerprintOf(workerSource) };
}

/** Compiles the live DGD as the source is compiled, so that only what would change a pod tells the two apart. */
export function runningSourceOf(
  project: Project,
  source: CompiledGraph,
  live: LiveGraph,
  asSource = (dgd: Manifest): Manifest => dgd,
): RunningSource {
  const unknown = { faults: [], lacksClassLabel: false, injected: { env: {}, imagePullSecrets: [] } };
  const dgd = live.dgd ? tidy(Manifest.parse(cleanObject(live.dgd)), withoutBlankPluginName) : graphFromDcds(live);
  if (!dgd) return unknown;
  const document = {
    manifest: annotated(asSource(dgd), { [TARGET_ANNOTATION]: source.target }),
    origin: { file: 'live DGD' },
  };
  const documents = [document, ...surroundingsOf(project, live)];
  const diagnostics = new Diagnostics();
  const [asConfigured] = compileGraphs(documents, project.config, diagnostics);
  if (!asConfigured) return { ...unknown, faults: diagnostics.errors.map(formatDiagnostic) };
  const hasStrayed = pairsOf(live, asConfigured).some(
    ({ running, rendered }) => envOf(running).get('DYN_NAMESPACE') !== envOf(rendered).get('DYN_NAMESPACE'),
  );
  if (!live.dgd && hasStrayed) {
    return { ...unknown, faults: ['since the DGD went, the operator has run each DCD as a graph of its own'] };
  }
  const env = runningEnv(project.config, live, asConfigured);
  const [graph = asConfigured] = compileGraphs(documents, { ...project.config, env }, diagnostics);
  const lacksClassLabel =
    graph.workerSource.hasEpp === true &&
    live.workers.some((worker) => !hasBeenSynced(worker) && podLabelOf(worker, CLASS_LABEL) !== 'worker');
  return {
    graph: lacksClassLabel ? withoutEpp(graph) : graph,
    faults: [],
    lacksClassLabel,
    injected: injectedInto(live, asConfigured),
  };
}
