import { reportOn, type Diagnostics, type Origin, type Report } from '../base/diagnostics.js';
import { isFields } from '../base/records.js';
import { CONFIG_FILE, type Backend, type Config } from '../config/config.js';
import { roleGoalOf } from '../graph/budgets.js';
import { checkGraph, checkRecordedWorkers } from '../graph/checks.js';
import { chooseBackend } from '../graph/choose-backend.js';
import { withClaimedGpus } from '../graph/claimed-gpus.js';
import { configMapsUsedBy, type ConfigMapContents } from '../graph/config-maps.js';
import { fingerprintOf, workerSourceOf } from '../graph/fingerprint.js';
import { workersOf, type Graph } from '../graph/model.js';
import { normalise } from '../graph/normalise.js';
import { checkOutline } from '../graph/outline.js';
import { readGraph, tidyGraph } from '../graph/read-graph.js';
import { dynamoImageOf, dynamoVersionOf } from '../graph/sidecar-mode.js';
import { generatedNamesIn, warnOfSlips } from '../graph/slips.js';
import { reportUnknownFields, type UnknownField } from '../graph/unknown-fields.js';
import { apiGroupOf, GRAPH_KIND, isGraphDocument, type Manifest, type SourceDocument } from '../kube/manifest.js';
import type { Taint } from '../kube/taint.js';
import { FINGERPRINT_SCHEME, type Generation } from '../ledger/ledger.js';
import { autoscalersIn, warnOfAutoscalers } from '../workloads/autoscalers.js';
import { renderGeneration } from '../workloads/generation.js';
import { checkGrovePods } from '../workloads/grove-checks.js';
import { graphDeploymentOf } from '../workloads/operator.js';
import { withRoutableFrontends } from '../workloads/routable-frontends.js';
import { renderShared } from '../workloads/shared.js';
import { checkWorkable } from '../workloads/unworkable.js';
import { warnOfFrozenDefects } from '../workloads/warnings/frozen.js';
import { checkVersions, warnOfGraph, warnOfPods } from '../workloads/warnings/graph.js';
import { warnOfSharedPrefixes } from '../workloads/warnings/neighbours.js';
import { checkAdaptersInSource, checkRange, scalableRolesOf, warnOfSecondOwner } from './autoscaling.js';
import type { CompiledGraph } from './compiled-graph.js';
import { checkRolloutSettings } from './rollout-settings.js';
import { warnOfSkew } from './version-skew.js';

export interface CompileOptions {
  recordedTarget?(namespace: string, name: string): Backend | undefined;
  /** The roles of the graph's newest recorded generation. */
  recordedRoles?(namespace: string, name: string): readonly string[];
  recordedGenerations?(namespace: string, name: string): readonly Generation[];
  readonly gateTaints?: readonly Taint[];
  readonly configOrigin?: Origin;
}

type Find = (kind: string, namespace: string, name: string) => SourceDocument | undefined;

/** Passed through as some other kind, it would leave its graph to be drained. */
function checkKind({ manifest, origin }: SourceDocument, diagnostics: Diagnostics): void {
  const { apiVersion, kind, spec } = manifest;
  if (isGraphDocument(manifest)) return;
  const hasComponents = isFields(spec) && ('services' in spec || 'components' in spec);
  if (kind.toLowerCase() === GRAPH_KIND.toLowerCase() || (hasComponents && apiGroupOf(apiVersion) === 'nvidia.com')) {
    diagnostics.error({ origin, path: ['kind'], message: `${kind} is not the kind of a graph: write ${GRAPH_KIND}` });
  }
}

function indexObjects(documents: readonly SourceDocument[], config: Config): Find {
  const index = new Map<string, SourceDocument>();
  for (const document of documents) {
    const { apiVersion, kind, metadata } = document.manifest;
    if (apiVersion === 'v1' || apiGroupOf(apiVersion) === 'resource.k8s.io')
      index.set(`${kind}/${metadata.namespace ?? config.namespace}/${metadata.name}`, document);
  }
  return (kind, namespace, name) => index.get(`${kind}/${namespace}/${name}`);
}

function distinctGraphs(
  documents: readonly SourceDocument[],
  config: Config,
  diagnostics: Diagnostics,
): SourceDocument[] {
  const graphs = new Map<string, SourceDocument>();
  const path = ['metadata', 'name'];
  for (const document of documents.filter(({ manifest }) => isGraphDocument(manifest))) {
    const { name, namespace = config.namespace } = document.manifest.metadata;
    const first = graphs.get(`${namespace}/${name}`)?.origin;
    if (first) {
      const place = [first.file, first.lineOf?.(path)].filter(Boolean).join(':');
      const message = `the graph ${namespace}/${name} is also defined at ${place}: rename or remove one`;
      diagnostics.error({ origin: document.origin, path, message });
    } else {
      graphs.set(`${namespace}/${name}`, document);
    }
  }
  return [...graphs.values()];
}

/** What a backend makes of a graph. */
interface Rendering {
  readonly configMaps: ConfigMapContents;
  shared(): Manifest[];
  generation(id: string): Pick<Generation, 'roles' | 'objects' | 'needs'>;
}

/** The operator makes the pods. It neither copies ConfigMaps nor restarts workers for them. */
function asDgd(graph: Graph): Rendering {
  return {
    configMaps: new Map(),
    shared: () => [graphDeploymentOf(graph)],
    generation: () => ({ roles: {}, objects: [], needs: [] }),
  };
}

function asWorkloads(graph: Graph, find: Find, { deadlineSeconds, rollout }: Config, report: Report): Rendering {
  const configMaps = configMapsUsedBy(
    workersOf(graph),
    (name) => find('ConfigMap', graph.settings.namespace, name),
    report,
  );
  return {
    configMaps,
    shared: () => renderShared(rollout?.routable ? withRoutableFrontends(graph) : graph, deadlineSeconds),
    generation: (id) => renderGeneration(graph, configMaps, id, deadlineSeconds),
  };
}

function compiledFrom(graph: Graph, { configMaps, shared, generation }: Rendering): CompiledGraph {
  const { name, namespace, target } = graph.settings;
  const workerSource = workerSourceOf(graph, configMaps);
  const fingerprint = fingerprintOf(workerSource);
  return {
    name,
    namespace,
    origin: graph.origin,
    target,
    fingerprint,
    workerSource,
    roles: Object.fromEntries(
      workersOf(graph).map((role) => [role.name, roleGoalOf(role.replicas, role.budgetAnnotations)]),
    ),
    scalable: scalableRolesOf(graph),
    shared,
    runtimeOf(image) {
      const component = graph.components.find(({ spec }) => dynamoImageOf(spec) === image);
      return component && dynamoVersionOf(component);
    },
    freeze: (id) => ({
      id,
      scheme: FINGERPRINT_SCHEME,
      fingerprint,
      target,
      podHash: id,
      source: workerSource,
      ...generation(id),
    }),
  };
}

/** Compiles each sound DGD among `documents`, which are the whole source. Faults go to `diagnostics`. */
export function compileGraphs(
  documents: readonly SourceDocument[],
  config: Config,
  diagnostics: Diagnostics,
  options: CompileOptions = {},
): CompiledGraph[] {
  const find = indexObjects(documents, config);
  const generatedNames = generatedNamesIn(documents, config.namespace);
  const reportOnSettings = reportOn(options.configOrigin ?? { file: CONFIG_FILE }, diagnostics);
  const autoscales = config.autoscaling !== undefined;
  for (const document of documents) checkKind(document, diagnostics);
  const results = distinctGraphs(documents, config, diagnostics).flatMap(({ manifest: raw, origin }) => {
    const result = diagnostics.attempt(() => {
      const errorsBefore = diagnostics.errors.length;
      const report = reportOn(origin, diagnostics);
      const { name, namespace = config.namespace } = raw.metadata;
      const manifest = tidyGraph(raw, report);
      const unknown: UnknownField[] = [];
      const declared = diagnostics.attempt(() => readGraph(manifest, origin, report, unknown));
      const recorded = options.recordedTarget?.(namespace, name);
      const target = chooseBackend({ declared, manifest }, { configured: config.target, recorded, autoscales }, report);
      reportUnknownFields(unknown, target, report);
      checkOutline(manifest, namespace, target, report);
      if (!declared || (unknown.length > 0 && target !== 'operator')) return undefined;
      const normal = normalise({ declared, manifest, origin, unknown }, target, config, report);
      const graph = withClaimedGpus(normal, (template) => find('ResourceClaimTemplate', namespace, template));
      const generations = options.recordedGenerations?.(namespace, name) ?? [];
      checkGraph(graph, report);
      checkGrovePods(graph, report);
      checkVersions(graph, report);
      checkRecordedWorkers(graph, options.recordedRoles?.(namespace, name) ?? [], report);
      if (config.rollout) checkRolloutSettings(graph, config.rollout, reportOnSettings, report);
      const rendersPods = target !== 'operator';
      if (rendersPods) checkWorkable(graph, generations, report);
      const rendering = rendersPods ? asWorkloads(graph, find, config, report) : asDgd(graph);
      if (diagnostics.errors.length > errorsBefore) return undefined;
      const hasSecret = (each: string): boolean => find('Secret', namespace, each) !== undefined;
      warnOfSlips(graph, generatedNames, report);
      warnOfGraph(graph, options.gateTaints ?? [], report);
      if (rendersPods) warnOfPods(graph, { hasGpuBudget: config.gpuBudget !== undefined, hasSecret }, report);
      warnOfSkew(graph, report);
      warnOfSecondOwner(graph, report);
      const compiled = compiledFrom(graph, rendering);
      const frozen = generations.find(({ fingerprint }) => fingerprint === compiled.fingerprint);
      if (frozen && rendersPods) warnOfFrozenDefects(graph, frozen, compiled.freeze, report);
      checkRange(compiled, config, reportOnSettings);
      return { graph, compiled };
    });
    return result ?? [];
  });
  const graphs = results.map(({ graph }) => graph);
  warnOfSharedPrefixes(graphs, diagnostics);
  warnOfAutoscalers(graphs, autoscalersIn(documents), autoscales, diagnostics);
  const sources = results.map(({ compiled }) => compiled);
  checkAdaptersInSource(sources, documents, config, diagnostics);
  return sources;
}
