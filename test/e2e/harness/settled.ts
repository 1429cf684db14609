import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { frontendOf, graphSource, type Graph } from './graph-source.js';
import { COMPONENT, CONFIG_MAP, GRAPH, HASH, keyOf, nameOf, POD, WORKLOADS } from './kinds.js';
import { configMapsOf, imageTagOf, isReady } from './pods.js';
import { readLedgers } from './repository.js';

const KINDS = [
  POD,
  CONFIG_MAP,
  ...WORKLOADS,
  ...['Service', 'ServiceAccount', 'Secret', 'PersistentVolumeClaim'].map((kind) => ({ apiVersion: 'v1', kind })),
  ...['Role', 'RoleBinding'].map((kind) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind })),
  { apiVersion: 'apps/v1', kind: 'ReplicaSet' },
];

/** All that the namespace holds beyond what Kubernetes and `install` put in each, read past the watches. */
export async function objectsIn({ world, namespace }) {
  const objects = (await Promise.all(KINDS.map((type) => world.list(type, namespace)))).flat();
  const others = ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt', `RoleBinding/${namespace}-advance-graphs`];
  return objects.filter((object) => !others.includes(nameOf(object)));
}

/** Objects that neither the render nor a living owner accounts for, and those of a generation with no pods. */
function leaksAmong(objects, rendered) {
  const wanted = new Set(rendered.map(keyOf));
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const running = new Set(objects.filter(({ kind }) => kind === 'Pod').map(({ metadata }) => metadata.labels[HASH]));
  return objects.filter((object) => {
    // The real operator leaves this account and its binding in every namespace that has had a DGD.
    if (object.metadata.name.startsWith('planner-serviceaccount')) return false;
    const { ownerReferences: [owner] = [], labels: { [HASH]: hash } = {} as any } = object.metadata;
    return (
      (owner ? KINDS.some(({ kind }) => kind === owner.kind) && !uids.has(owner.uid) : !wanted.has(keyOf(object))) ||
      (hash && !running.has(hash))
    );
  });
}

function whyWorkersDiffer({ world, namespace }, name, graph: Graph | undefined) {
  const pods = world.ofKind(POD, namespace).filter(({ metadata }) => metadata.labels[GRAPH] === name);
  if (!graph) return pods.length > 0 ? `${name} still has pods` : undefined;
  const settingsOf = (pod) =>
    configMapsOf(pod)
      .map((mounted) => world.cached({ ...CONFIG_MAP, metadata: { namespace, name: mounted } })?.data.settings)
      .find(Boolean);
  const workers = pods.filter(({ metadata }) => metadata.labels[COMPONENT] !== 'frontend');
  const isWanted = (pod) =>
    pod.metadata.labels[COMPONENT] in graph.roles &&
    imageTagOf(pod) === graph.image &&
    settingsOf(pod) === graph.settings;
  const odd = workers.find((pod) => !isReady(pod) || !isWanted(pod));
  if (odd) return `${nameOf(odd)} is unready or not of the target`;
  for (const [role, { replicas, nodes = 1 }] of Object.entries(graph.roles)) {
    const count = workers.filter(({ metadata }) => metadata.labels[COMPONENT] === role).length;
    if (count !== replicas * nodes) return `${name} has ${count} ${role} pods of ${replicas * nodes}`;
  }
  const { replicas, image } = frontendOf(graph);
  const frontends = pods.filter((pod) => !workers.includes(pod) && isReady(pod));
  const isReplaced = frontends.length === replicas && frontends.every((pod) => imageTagOf(pod) === image);
  return isReplaced ? undefined : `${name} lacks a ready frontend of the target`;
}

function whyLedgerDiffers(folder, name, graph: Graph | undefined) {
  const file = join(folder, `${name}.yaml`);
  const source = existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  if (source !== (graph && graphSource(name, graph))) return `the synced revision lacks the last edit of ${name}`;
  const ledger = readLedgers(folder)[name];
  if (graph && !ledger) return `${name} is not recorded`;
  const generations = ledger?.generations ?? [];
  if (generations.length !== (graph ? 1 : 0)) return `the ledger of ${name} has ${generations.length} generations`;
  const atRest = generations.every(({ roles }) => Object.values<any>(roles).every(({ wave }) => wave === 'cleanup'));
  return atRest ? undefined : `a workload of ${name} is outside wave 0`;
}

/** Says what keeps a scenario from its clean end, or nothing. `graphs` is what the user last committed. */
export async function whyUnsettled(context, { syncer, branch, path, graphs }) {
  const synced = syncer.synced();
  if (!synced || synced.revision !== context.repository.head(branch)) return 'the newest commit is not synced';
  const folder = join(await context.repository.checkout(synced.revision), path);
  for (const [name, graph] of Object.entries<Graph>(graphs)) {
    const reason = whyLedgerDiffers(folder, name, graph) ?? whyWorkersDiffer(context, name, graph);
    if (reason) return reason;
  }
  const leaks = leaksAmong(await objectsIn(context), synced.objects);
  return leaks.length > 0 ? `leaked: ${leaks.map(nameOf).join(', ')}` : undefined;
}
