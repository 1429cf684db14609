import { toYaml } from '../../support/yaml.js';
import { CONFIG_MAP, DGD } from './kinds.js';

export interface Role {
  replicas: number;
  /** Whole numbers. Left out, each is Dynamo's 25%. */
  surge?: number;
  unavailable?: number;
  recreate?: boolean;
  /** Per pod; 1 unless given. */
  gpus?: number;
  nodes?: number;
  /** The role's name before a rename. The monitor holds both to one floor. */
  was?: string;
  /** Replaces fields of the main container. */
  main?: object;
  /** Gives it a scalingAdapter, and this count in the source. `replicas` is then what its autoscaler is to reach. */
  seed?: number;
}

export interface Graph {
  /** The workers' image tag. `broken…` and `stuck…` never become ready. */
  image: string;
  roles: Record<string, Role>;
  /** The content of a ConfigMap that the workers mount. */
  settings?: string;
  /** The workers' Dynamo release; 1.4.0 unless given. */
  runtime?: string;
  /** `image` is its tag, and `main` replaces fields of its main container. */
  frontend?: { replicas: number; image: string; runtime?: string; main?: object };
}

/** N, the floor and the ceiling (dynamo 4.1), worked out apart from the product. */
export function budgetOf({ replicas, recreate, ...role }: Role) {
  if (recreate) return { floor: 0, ceiling: replicas };
  const { surge = Math.ceil(replicas / 4), unavailable = Math.floor(replicas / 4) } = role;
  return { floor: Math.max(0, replicas - unavailable), ceiling: replicas + (surge + unavailable === 0 ? 1 : surge) };
}

function worker(graphName, { image, settings, runtime = '1.4.0' }: Graph, [name, role]: [string, Role]) {
  const mounts = settings !== undefined;
  const main = {
    name: 'main',
    image: `registry.example.com/vllm-runtime:${image}`,
    command: ['python3'],
    args: ['-m', 'dynamo.vllm', '--model', '${MODEL}'],
    resources: { limits: { 'nvidia.com/gpu': String(role.gpus ?? 1) } },
    volumeMounts: mounts ? [{ name: 'settings', mountPath: '/settings' }] : undefined,
    ...role.main,
  };
  const annotations = {
    'nvidia.com/deployment-strategy': role.recreate ? 'Recreate' : undefined,
    'nvidia.com/deployment-rolling-update-max-surge': role.surge?.toString(),
    'nvidia.com/deployment-rolling-update-max-unavailable': role.unavailable?.toString(),
  };
  const volumes = mounts ? [{ name: 'settings', configMap: { name: `${graphName}-settings` } }] : undefined;
  return {
    name,
    type: ['prefill', 'decode'].includes(name) ? name : 'worker',
    replicas: role.seed ?? role.replicas,
    scalingAdapter: role.seed === undefined ? undefined : {},
    runtimeVersionOverride: runtime,
    multinode: role.nodes ? { nodeCount: role.nodes } : undefined,
    podTemplate: { metadata: { annotations }, spec: { containers: [main], volumes } },
  };
}

export const frontendOf = (graph: Graph) => graph.frontend ?? { replicas: 1, image: '1.4.0' };

function frontend(graph: Graph) {
  const { replicas, image, runtime, main } = frontendOf(graph);
  const containers = [{ name: 'main', image: `registry.example.com/frontend:${image}`, ...main }];
  return {
    name: 'frontend',
    type: 'frontend',
    replicas,
    runtimeVersionOverride: runtime,
    podTemplate: { spec: { containers } },
  };
}

/** The YAML that a user would commit for a graph: a DGD with a frontend, and its ConfigMap if it has one. */
export function graphSource(name, graph: Graph) {
  const components = [frontend(graph), ...Object.entries(graph.roles).map((role) => worker(name, graph, role))];
  const documents: object[] = [{ ...DGD, metadata: { name }, spec: { backendFramework: 'vllm', components } }];
  if (graph.settings !== undefined) {
    documents.push({ ...CONFIG_MAP, metadata: { name: `${name}-settings` }, data: { settings: graph.settings } });
  }
  return documents.map((document) => toYaml(JSON.parse(JSON.stringify(document)))).join('---\n');
}

/** A graph of one decode role. Unless told, it has 3 replicas, with a surge of 1 and none unavailable. */
export const decode = (image, role: Partial<Role> = {}): Graph => ({
  image,
  roles: { decode: { replicas: 3, surge: 1, unavailable: 0, ...role } },
});
