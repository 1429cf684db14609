import { distinctBy, groupBy } from '../../generators/base/records.js';
import { MAX_NAMESPACES_READ_APART } from '../../generators/install/rbac.js';
import { GRAPH_LABEL } from '../../generators/kube/keys.js';
import { DEPLOYMENT, kindIn, SCALING_ADAPTER, WORKLOAD_KINDS } from '../../generators/kube/kinds.js';
import { namespacedName, type Manifest, type ObjectName } from '../../generators/kube/manifest.js';
import { autoscaledOf } from '../../generators/project/autoscaling.js';
import type { Project, ProjectGraph } from '../../generators/project/project.js';
import {
  findApplicationOf,
  groupByGraph,
  type ClusterView,
  type LiveGraphs,
} from '../../generators/rollout/cluster-view.js';
import { findSequenceConfigMap } from '../../generators/rollout/observe.js';
import { Application } from '../../generators/syncer/application.js';
import { findGitRepositoryName, FluxObject } from '../../generators/syncer/flux.js';
import { findKustomizationName } from '../../generators/syncer/owner.js';
import { sayOnce } from '../system/terminal.js';
import { warnUnreadableApplication } from './argocd.js';
import type { Cluster, Resource } from './client.js';
import { asError, unlessNotFound, unlessOutOfReach } from './cluster-error.js';
import { warnUnreadableFlux } from './flux.js';
import { APPLICATIONS, CONFIG_MAPS, GIT_REPOSITORIES, KUSTOMIZATIONS, PODS } from './resources.js';

/** Where live objects come from: fresh requests, or the informer's watches. */
export interface ObjectSource {
  /** A kind that is not served has none. Objects of other graphs than `names` may come too. */
  graphObjects(resource: Resource, namespace: string | undefined, names: readonly string[]): Promise<Manifest[]>;
  application(name: ObjectName): Promise<Manifest | undefined>;
  /** For adapters and DGDs, without which all else goes on. A kind that is not served has none. */
  dynamoObjects(resource: Resource, namespace: string | undefined): Promise<Manifest[] | Error>;
  /** None if they may not be read. */
  fluxObjects(resource: Resource, namespace: string): Promise<Manifest[]>;
}

/** Past this many, one selector for every graph is cheaper than a long list of names. */
const MAX_NAMES_IN_SELECTOR = 20;

/** With the operator's CRDs, a read goes through its conversion webhook, which may hang. */
const DYNAMO_READ_MS = 5000;

const KINDS_OF_BACKEND = {
  native: ['Deployment', 'LeaderWorkerSet'],
  grove: ['PodCliqueSet'],
  dcd: ['DynamoComponentDeployment'],
  operator: [],
} as const;

/** Only the kinds that these graphs use, so that no other needs to be installed or permitted. */
export function resourcesUsedBy(graphs: readonly ProjectGraph[]): Resource[] {
  const kinds = new Set<string>(
    graphs.flatMap(({ source, ledger }) => [
      ...(ledger?.generations ?? []).flatMap(({ roles }) => Object.values(roles).map(({ workload }) => workload.kind)),
      ...(source?.frontendCounts ? [DEPLOYMENT.kind] : []),
      ...(source && !ledger ? KINDS_OF_BACKEND[source.target] : []),
    ]),
  );
  // In the order to read them: a later one must be no older than the one that vouches for it.
  return [CONFIG_MAPS, ...WORKLOAD_KINDS.filter(({ kind }) => kinds.has(kind)), PODS];
}

/** A few namespaces need no cluster-wide permission, and many must not cost a watch each. */
export function namespacesToRead(graphs: readonly { readonly namespace: string }[]): (string | undefined)[] {
  const namespaces = [...new Set(graphs.map(({ namespace }) => namespace))];
  return namespaces.length > MAX_NAMESPACES_READ_APART ? [undefined] : namespaces;
}

export function freshObjects(cluster: Cluster): ObjectSource {
  return {
    async graphObjects(resource, namespace, names) {
      const labelSelector = names.length > MAX_NAMES_IN_SELECTOR ? GRAPH_LABEL : `${GRAPH_LABEL} in (${names.join()})`;
      const listed = cluster.list(resource, { namespace, labelSelector });
      return (await (resource.apiVersion === 'v1' ? listed : listed.catch(unlessNotFound))) ?? [];
    },
    async application(name) {
      const found = await cluster.get(APPLICATIONS, name.name, name.namespace);
      if (found) return found;
      sayOnce(
        `warning: Application ${namespacedName(name)} is not in this cluster, so a sync that a wave holds cannot be ended: check --argocd-namespace`,
      );
      return undefined;
    },
    dynamoObjects: (resource, namespace) =>
      cluster
        .list(resource, { namespace, signal: AbortSignal.timeout(DYNAMO_READ_MS) })
        .catch((error: unknown) => unlessNotFound(error) ?? [])
        .catch(asError),
    fluxObjects: async (resource, namespace) =>
      (await cluster.list(resource, { namespace }).catch(unlessNotFound).catch(warnUnreadableFlux)) ?? [],
  };
}

/** The graphs' objects from one cluster, and the syncer's from another. */
export function withSyncerOn(own: ObjectSource, hub: ObjectSource = own): ObjectSource {
  return {
    graphObjects: (...asked) => own.graphObjects(...asked),
    dynamoObjects: (...asked) => own.dynamoObjects(...asked),
    application: (name) => hub.application(name),
    fluxObjects: (...asked) => hub.fluxObjects(...asked),
  };
}

/** The number of reads does not grow with the number of graphs. */
export async function readLiveGraphs(source: ObjectSource, graphs: readonly ProjectGraph[]): Promise<LiveGraphs> {
  const names = [...new Set(graphs.map(({ name }) => name))];
  const lists: Manifest[][] = [];
  for (const resource of resourcesUsedBy(graphs)) {
    const reads = namespacesToRead(graphs).map((namespace) => source.graphObjects(resource, namespace, names));
    lists.push(...(await Promise.all(reads)));
  }
  return groupByGraph(lists.flat());
}

/** The DGD of a graph that the operator rolls, or the adapters of one that is autoscaled. */
function dynamoObjectsOf(
  { source }: ProjectGraph,
  { config }: Project,
): { resource: Resource; names: string[] } | undefined {
  const adapters = Object.values(autoscaledOf(source, config)?.roles ?? {}).map(({ adapter }) => adapter);
  if (adapters.length > 0) return { resource: SCALING_ADAPTER, names: adapters };
  const [dgd] = source?.target === 'operator' ? source.shared() : [];
  return dgd && { resource: kindIn(dgd.apiVersion, dgd.kind), names: [dgd.metadata.name] };
}

async function readDynamoObjects(
  source: ObjectSource,
  projects: readonly Project[],
): Promise<{ objects: LiveGraphs; unreadable: Map<string, string> }> {
  const [objects, unreadable] = [new Map<string, Manifest[]>(), new Map<string, string>()];
  const wanted = projects.flatMap((project) =>
    project.graphs.flatMap((graph) => {
      const own = dynamoObjectsOf(graph, project);
      return own ? [{ ...own, key: namespacedName(graph), namespace: graph.namespace }] : [];
    }),
  );
  for (const alike of groupBy(wanted, ({ resource }) => `${resource.apiVersion}/${resource.plural}`).values()) {
    for (const namespace of namespacesToRead(alike)) {
      const graphs = alike.filter((graph) => namespace === undefined || graph.namespace === namespace);
      const listed = graphs[0] ? await source.dynamoObjects(graphs[0].resource, namespace) : [];
      const byName = groupBy(listed instanceof Error ? [] : listed, ({ metadata }) => namespacedName(metadata));
      for (const graph of graphs) {
        if (listed instanceof Error) unreadable.set(graph.key, listed.message);
        objects.set(
          graph.key,
          graph.names.flatMap((name) => byName.get(`${graph.namespace}/${name}`) ?? []),
        );
      }
    }
  }
  return { objects, unreadable };
}

async function readFlux(
  source: ObjectSource,
  resource: Resource,
  names: readonly ObjectName[],
): Promise<Map<string, FluxObject>> {
  const found = new Map<string, FluxObject>();
  for (const namespace of new Set(names.map((name) => name.namespace))) {
    for (const object of await source.fluxObjects(resource, namespace)) {
      const { data } = FluxObject.safeParse(object);
      if (data) found.set(namespacedName(data.metadata), data);
    }
  }
  return found;
}

export async function readView(
  source: ObjectSource,
  projects: readonly Project[],
  argoNamespace: string,
): Promise<ClusterView> {
  const graphs = projects.flatMap((project) => project.graphs);
  const [own, dynamo] = await Promise.all([readLiveGraphs(source, graphs), readDynamoObjects(source, projects)]);
  const live = new Map(own);
  for (const [key, objects] of dynamo.objects) live.set(key, [...(own.get(key) ?? []), ...objects]);
  const names = graphs.flatMap((graph) => findApplicationOf(graph, live, argoNamespace) ?? []);
  const applications = new Map<string, Application>();
  for (const name of distinctBy(names, namespacedName)) {
    const object = await source.application(name).catch(warnUnreadableApplication);
    if (object) applications.set(namespacedName(name), Application.parse(object));
  }
  const owners = graphs.flatMap((graph) => {
    const sequenceConfigMap = findSequenceConfigMap(live.get(namespacedName(graph)) ?? [], graph);
    return (sequenceConfigMap && findKustomizationName(sequenceConfigMap)) ?? [];
  });
  const kustomizations = await readFlux(source, KUSTOMIZATIONS, owners);
  const ours = owners.flatMap((owner) => kustomizations.get(namespacedName(owner)) ?? []);
  const sources = ours.flatMap((kustomization) => findGitRepositoryName(kustomization) ?? []);
  return {
    live,
    unreadable: dynamo.unreadable,
    argoNamespace,
    applications,
    kustomizations,
    gitRepositories: await readFlux(source, GIT_REPOSITORIES, sources),
  };
}

/** The workloads and sequence ConfigMaps of every graph in these projects' namespaces, as far as they may be read. */
export async function readEveryGraph(cluster: Cluster, projects: readonly Project[]): Promise<LiveGraphs> {
  async function read(namespace: string | undefined): Promise<Manifest[]> {
    const list = (resource: Resource): Promise<Manifest[] | undefined> =>
      cluster.list(resource, { namespace, labelSelector: GRAPH_LABEL }).catch(unlessOutOfReach);
    const workloads = await Promise.all(WORKLOAD_KINDS.map(list));
    // These are applied before their workloads, so they are read after them.
    const configMaps = await list(CONFIG_MAPS);
    return configMaps ? [...configMaps, ...workloads.flatMap((objects) => objects ?? [])] : [];
  }
  const namespaces = namespacesToRead(projects.flatMap(({ config, graphs }) => [config, ...graphs]));
  return groupByGraph((await Promise.all(namespaces.map(read))).flat());
}
