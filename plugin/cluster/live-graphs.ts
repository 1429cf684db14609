import { groupBy } from '../../generators/base/records.js';
import { MAX_NAMESPACES_READ_APART } from '../../generators/install/rbac.js';
import { GRAPH_LABEL } from '../../generators/kube/keys.js';
import type { Manifest } from '../../generators/kube/manifest.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import { WORKLOAD_KINDS } from '../../generators/kube/workload-kinds.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import type { Cluster, Resource } from './client.js';
import { hasStatus, unlessNotFound } from './cluster-error.js';
import { CONFIG_MAPS, PODS } from './resources.js';

/** Each graph's anchor, workloads and pods, by `namespace/name`. */
export type LiveGraphs = ReadonlyMap<string, readonly Manifest[]>;

/** Past this many, one selector for every graph is cheaper than a long list of names. */
const MAX_NAMES_IN_SELECTOR = 20;

const KINDS_OF_TARGET = {
  native: ['Deployment', 'LeaderWorkerSet'],
  grove: ['PodCliqueSet'],
  dcd: ['DynamoComponentDeployment'],
  operator: [],
} as const;

export function graphKeyOf({ metadata }: Manifest): string {
  return namespacedName({ namespace: metadata.namespace ?? '', name: metadata.labels?.[GRAPH_LABEL] ?? '' });
}

export function groupByGraph(objects: Iterable<Manifest>): LiveGraphs {
  return groupBy(objects, graphKeyOf);
}

/** Only the kinds that these graphs use, so that no other needs to be installed or permitted. */
function workloadResourcesOf(graphs: readonly ProjectGraph[]): Resource[] {
  const kinds = new Set<string>(
    graphs.flatMap(({ source, ledger }) => [
      ...(ledger?.generations ?? []).flatMap(({ roles }) => Object.values(roles).map(({ workload }) => workload.kind)),
      ...(source && !ledger ? KINDS_OF_TARGET[source.target] : []),
    ]),
  );
  return WORKLOAD_KINDS.filter(({ kind }) => kinds.has(kind));
}

/** In the order to read them: a later one must be no older than the one that vouches for it. */
export function resourcesOf(graphs: readonly ProjectGraph[]): Resource[] {
  return [CONFIG_MAPS, ...workloadResourcesOf(graphs), PODS];
}

/** Where to read. A few namespaces need no cluster-wide permission, and many must not cost a watch each. */
export function namespacesOf(graphs: readonly { readonly namespace: string }[]): (string | undefined)[] {
  const namespaces = [...new Set(graphs.map(({ namespace }) => namespace))];
  return namespaces.length > MAX_NAMESPACES_READ_APART ? [undefined] : namespaces;
}

/** A fresh and consistent read. The number of requests does not grow with the number of graphs. */
export async function readLiveGraphs(cluster: Cluster, graphs: readonly ProjectGraph[]): Promise<LiveGraphs> {
  const names = [...new Set(graphs.map(({ name }) => name))];
  const labelSelector = names.length > MAX_NAMES_IN_SELECTOR ? GRAPH_LABEL : `${GRAPH_LABEL} in (${names.join()})`;
  const lists: Manifest[][] = [];
  for (const resource of resourcesOf(graphs)) {
    const read = Promise.all(
      namespacesOf(graphs).map((namespace) => cluster.list(resource, { namespace, labelSelector })),
    );
    lists.push(...((await (resource.apiVersion === 'v1' ? read : read.catch(unlessNotFound))) ?? []));
  }
  return groupByGraph(lists.flat());
}

/** The workloads and anchors of every graph in these namespaces, as far as they may be read. */
export async function readEveryGraph(cluster: Cluster, namespaces: readonly string[]): Promise<LiveGraphs> {
  async function read(namespace: string | undefined): Promise<Manifest[]> {
    const list = (resource: Resource): Promise<Manifest[] | undefined> =>
      cluster.list(resource, { namespace, labelSelector: GRAPH_LABEL }).catch((error: unknown) => {
        if (!hasStatus(error, 403, 404)) throw error;
        return undefined;
      });
    const workloads = await Promise.all(WORKLOAD_KINDS.map(list));
    // An anchor is applied before its workloads, so it is read after them.
    const sequenceConfigMaps = await list(CONFIG_MAPS);
    return sequenceConfigMaps ? [...sequenceConfigMaps, ...workloads.flatMap((objects) => objects ?? [])] : [];
  }
  return groupByGraph(
    (await Promise.all(namespacesOf(namespaces.map((namespace) => ({ namespace }))).map(read))).flat(),
  );
}
