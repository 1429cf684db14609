import assert from 'node:assert/strict';
import { Diagnostics, formatDiagnostic } from '../../generators/base/diagnostics.js';
import { Config } from '../../generators/config/config.js';
import { compileGraphs } from '../../generators/project/compile.js';

export const IMAGE = 'registry.example.com/vllm:1.4.0';
export const SURGE = 'nvidia.com/deployment-rolling-update-max-surge';
export const UNAVAILABLE = 'nvidia.com/deployment-rolling-update-max-unavailable';

/** A v1beta1 component. `main`, `pod`, `labels` and `annotations` go to their places in its pod template. */
export function component(name, type, { main, pod, labels, annotations, ...fields }: any = {}) {
  const containers = [{ name: 'main', image: IMAGE, ...main }, ...(pod?.containers ?? [])];
  return { name, type, ...fields, podTemplate: { metadata: { labels, annotations }, spec: { ...pod, containers } } };
}

export const frontend = (fields?) => component('Frontend', 'frontend', fields);
export const worker = (fields?) => component('Worker', 'worker', fields);
export const epp = (fields?) =>
  component('Epp', 'epp', { eppConfig: { config: { plugins: [{ type: 'kv' }] } }, ...fields });

function graphDocument(version, spec, metadata): any {
  const graph = { apiVersion: `nvidia.com/${version}`, kind: 'DynamoGraphDeployment', spec };
  return JSON.parse(JSON.stringify({ ...graph, metadata: { name: 'chat', namespace: 'llm', ...metadata } }));
}

export const beta = (components, spec = {}, metadata = {}) =>
  graphDocument('v1beta1', { ...spec, components }, metadata);
export const alpha = (services, spec = {}, metadata = {}) => graphDocument('v1alpha1', { ...spec, services }, metadata);
export const service = (componentType, fields = {}) => ({
  componentType,
  extraPodSpec: { mainContainer: { image: IMAGE } },
  ...fields,
});
export const configMap = (name, data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'llm' },
  data,
});

export function compile(manifests, config = {}, options = {}) {
  const diagnostics = new Diagnostics();
  const documents = [manifests].flat().map((manifest) => ({ manifest, origin: { file: 'graph.yaml' } }));
  const graphs = compileGraphs(documents, Config.parse(config), diagnostics, options);
  return {
    graphs,
    errors: diagnostics.errors.map(formatDiagnostic),
    warnings: diagnostics.warnings.map(formatDiagnostic),
  };
}

/** The first graph of a source that must have no errors, with all that it renders. */
export function render(manifests, config = {}, options = {}) {
  const { graphs, errors, warnings } = compile(manifests, config, options);
  assert.deepEqual(errors, []);
  const [graph] = graphs;
  const id = graph.fingerprint.slice(0, 8);
  const generation: any = graph.freeze(id);
  const shared: any[] = graph.shared();
  const workloads = Object.values<any>(generation.roles).map(({ workload }) => workload);
  const objects = [...shared, ...generation.objects, ...workloads];
  const ofKind = (kind) => objects.filter((object) => object.kind === kind);
  return { graph, id, generation, shared, workloads, objects, ofKind, warnings };
}

export const idOf = (manifests, config?) => render(manifests, config).id;

/** The labels and spec of each kind of pod that a workload makes. */
export function podsOf({ kind, metadata, spec }): { labels: any; spec: any }[] {
  const of = (template) => ({ labels: template.metadata.labels, spec: template.spec });
  if (kind === 'Deployment') return [of(spec.template)];
  if (kind === 'LeaderWorkerSet')
    return [spec.leaderWorkerTemplate.leaderTemplate, spec.leaderWorkerTemplate.workerTemplate].map(of);
  if (kind === 'PodCliqueSet')
    return spec.template.cliques.map((clique) => ({ labels: clique.labels, spec: clique.spec.podSpec }));
  // The controller gives pods every label of their DCD (dynamo 6.2).
  if (kind === 'DynamoComponentDeployment')
    return [{ labels: { ...spec.podTemplate.metadata?.labels, ...metadata.labels }, spec: spec.podTemplate.spec }];
  return [];
}

export const envOf = ({ env }) =>
  Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));
export const workerPodOf = (manifests, config?) => podsOf(render(manifests, config).workloads[0])[0].spec;

export function assertOne(lines, pattern) {
  assert.equal(lines.length, 1, `expected one line like ${pattern}, but got:\n${lines.join('\n')}`);
  assert.match(lines[0], pattern);
}
