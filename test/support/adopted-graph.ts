import { adoptionOf } from '../../generators/adopt/adoption.js';
import { liveGraphOf } from '../../generators/adopt/live-graph.js';
import { Config } from '../../generators/config/config.js';
import { buildProject } from '../../generators/project/project.js';
import { renderProject } from '../../generators/render/render-project.js';
import { childrenOfDcd, childrenOfDgd, hashAnnotations, type Operator } from './operator-objects.js';

export const GRAPH = { namespace: 'serving', name: 'llm' };

export function component(
  name,
  type,
  { image = 'runtime:1.4.0', env = [] as any[], volumes = undefined as any, ...more } = {},
) {
  const resources = type === 'frontend' ? undefined : { limits: { 'nvidia.com/gpu': '2' } };
  const main = { name: 'main', image, command: ['python3'], args: ['-m', 'dynamo.vllm'], env, resources };
  return JSON.parse(
    JSON.stringify({ name, type, replicas: 2, podTemplate: { spec: { containers: [main], volumes } }, ...more }),
  );
}

export const dgdOf = (worker = {}, frontend = {}, ...others): any => ({
  apiVersion: 'nvidia.com/v1beta1',
  kind: 'DynamoGraphDeployment',
  metadata: { ...GRAPH },
  spec: {
    backendFramework: 'vllm',
    components: [component('Frontend', 'frontend', frontend), component('Decode', 'decode', worker), ...others],
  },
});

let uids = 0;
export const created = (object) =>
  structuredClone({ ...object, metadata: { ...object.metadata, uid: `uid-${uids++}` } });

/** All that the operator runs for a DGD, the DGD first. */
export function operated(manifest, operator: Operator = {}): any[] {
  const dgd = created(manifest);
  dgd.metadata.annotations = { ...dgd.metadata.annotations, ...hashAnnotations(dgd, operator) };
  const children = childrenOfDgd(dgd, operator).map(created);
  const dcds = children.filter(({ kind }) => kind === 'DynamoComponentDeployment');
  return [dgd, ...children, ...dcds.flatMap((dcd) => childrenOfDcd(dcd, operator)).map(created)];
}

export const projectOf = (manifests, config = {}, ledger?) =>
  buildProject({
    config: Config.parse({ namespace: GRAPH.namespace, ...config }),
    documents: manifests.map((manifest) => ({ manifest, origin: { file: 'llm.yaml' } })),
    ledgers: ledger ? [ledger] : [],
  });

export const rendered = (manifests, ledger, config = {}): any[] => renderProject(projectOf(manifests, config, ledger));

export function adopted(manifests, objects, { config = {}, ledger = undefined as any, history = {} } = {}) {
  const project = projectOf(manifests, config);
  return adoptionOf({
    project,
    graph: { ...GRAPH, ...project.graphs[0], ledger },
    live: liveGraphOf(GRAPH, objects),
    history: { sequence: 0, generations: [], ...history },
    committed: JSON.stringify([manifests, config]),
  });
}

export const named = (objects, kind, name: RegExp) =>
  objects.find((object) => object.kind === kind && name.test(object.metadata.name));
