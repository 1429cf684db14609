import * as z from 'zod';
import type { Adoption } from '../../generators/adopt/adoption.js';
import { isServiceOf } from '../../generators/adopt/freeze-live.js';
import { dcdOf, isHandedBack, replicasToKeep, type Standing } from '../../generators/adopt/hand-back.js';
import {
  hasHoldFinalizer,
  isDcd,
  isOwnedBy,
  isTerminating,
  type LiveGraph,
} from '../../generators/adopt/live-graph.js';
import { liveReplicas, podHashOf, roleOf, sizeOf } from '../../generators/adopt/live-workload.js';
import { InputError } from '../../generators/base/diagnostics.js';
import { GRAPH_LABEL, HANDED_BACK_ANNOTATION, WORKER_HASH_LABEL } from '../../generators/kube/keys.js';
import { kindAndName, namespacedName, type Manifest } from '../../generators/kube/manifest.js';
import { livePodsIn, type LivePod } from '../../generators/rollout/pods.js';
import { describeSyncOwner, findSyncOwner, UNTRACKED } from '../../generators/syncer/owner.js';
import type { Cluster } from '../cluster/client.js';
import { hasStatus } from '../cluster/cluster-error.js';
import { PODS } from '../cluster/resources.js';
import { say } from '../system/terminal.js';
import type { AdoptionAccess } from './clusters.js';
import { dissolveDcd, releaseHold } from './detach.js';
import { onFresh, patchAsRead, removeAsRead, resourceOf } from './namespace-objects.js';
import { isSyncing } from './syncers.js';

const OWN_ANNOTATION = /^(wavegate\.dev\/|argocd\.argoproj\.io\/sync-|kustomize\.toolkit\.fluxcd\.io\/)/;

const Workers = z.record(z.string(), z.object({ nodeCount: z.int().default(1) }));
const GraphState = z.object({ state: z.string().optional() }).optional();

/** A running syncer would claim the objects again, and then prune them. */
export async function checkSyncerIsStopped(access: AdoptionAccess, { live }: Adoption): Promise<void> {
  const syncOwner = live.sequenceConfigMap && findSyncOwner(live.sequenceConfigMap);
  if (!syncOwner) return;
  const stop = syncOwner.kind === 'Application' ? 'turn off its automated sync' : 'suspend it';
  const syncing = await isSyncing(access, syncOwner);
  if (syncing === undefined)
    say(`warning: ${describeSyncOwner(syncOwner)} cannot be read from here: be sure to ${stop}`);
  if (!syncing) return;
  throw new InputError(
    `cannot hand ${namespacedName(live)} back: ${describeSyncOwner(syncOwner)} is syncing, and would prune its frontends and claims: ${stop} until the new ledger is pushed`,
  );
}

/** Takes the graph's objects out of the syncer's hands, and leaves them running. */
export async function letGo(cluster: Cluster, { graph, live }: Adoption, objects: readonly Manifest[]): Promise<void> {
  if (objects.length === 0) return;
  // The syncer creates the DGD only later, when nothing manages the pods any more.
  for (const dgd of cluster.isDryRun ? (graph.source?.shared() ?? []) : [])
    await cluster
      .create(resourceOf(dgd), dgd)
      .catch((error: unknown) => hasStatus(error, 409) || Promise.reject(error));
  // A live DGD takes any DCD with its label for its own, and would scale or delete these.
  const dcds = objects.filter(isDcd);
  const children = live.objects.filter((object) => isOwnedBy(object, dcds));
  // Workers last: while one is unmarked, another run starts from here.
  const isWorker = (object: Manifest): number => Number(live.workers.includes(object));
  const rest = objects.filter((object) => !isDcd(object)).sort((left, right) => isWorker(left) - isWorker(right));
  for (const object of [...children, ...rest]) {
    await onFresh(cluster, object, (fresh) => {
      const own = Object.keys(fresh.metadata.annotations ?? {}).filter((key) => OWN_ANNOTATION.test(key));
      const annotations = {
        ...Object.fromEntries(own.map((key) => [key, null])),
        ...UNTRACKED.annotations,
        [HANDED_BACK_ANNOTATION]: live.name,
      };
      return patchAsRead(cluster, fresh, { labels: UNTRACKED.labels, annotations });
    });
  }
  for (const dcd of dcds) await dissolveDcd(cluster, dcd);
  if (live.dgd && hasHoldFinalizer(live.dgd)) await releaseHold(cluster, live.dgd);
}

async function giveTo(cluster: Cluster, object: Manifest, owner: Manifest | undefined): Promise<void> {
  const [name, uid] = [owner?.metadata.name, owner?.metadata.uid];
  const ownerReferences = owner && [{ apiVersion: owner.apiVersion, kind: owner.kind, name, uid, controller: true }];
  const metadata = { annotations: { [HANDED_BACK_ANNOTATION]: null }, ownerReferences };
  await onFresh(cluster, object, (fresh) => patchAsRead(cluster, fresh, metadata));
}

/** Each pod that is not ready is taken to spoil a group of its own. */
function readyReplicas(pods: readonly LivePod[], podsPerReplica: number): number {
  const staying = pods.filter(({ terminating }) => !terminating);
  return Math.max(0, Math.floor(staying.length / podsPerReplica) - staying.filter(({ ready }) => !ready).length);
}

/** Scales the old workers down as far as the floor allows. Says what the rest waits for, if any is left. */
async function drain(
  cluster: Cluster,
  { graph, live }: Adoption,
  old: readonly Manifest[],
): Promise<string | undefined> {
  const labelSelector = `${GRAPH_LABEL}=${live.name}`;
  const pods = livePodsIn(await cluster.list(PODS, { namespace: live.namespace, labelSelector }));
  const podsOf = (workload: Manifest): LivePod[] =>
    pods.filter(({ role, hash }) => role === roleOf(workload) && hash === podHashOf(workload));
  const oldPods = new Set(old.flatMap(podsOf));
  const sizes = Workers.parse(graph.source?.workerSource.workers);
  const standings: Record<string, Standing> = {};
  for (const role of new Set([...Object.keys(sizes), ...old.map(roleOf)])) {
    const theirs = pods.filter((pod) => pod.role === role && !oldPods.has(pod));
    const ours = old.find((workload) => roleOf(workload) === role);
    standings[role] = {
      operators: readyReplicas(theirs, sizes[role]?.nodeCount ?? 1),
      asked: ours ? liveReplicas(ours) : 0,
      ready: ours ? readyReplicas(podsOf(ours), sizeOf(ours).podsPerReplica) : 0,
    };
  }
  const keep = replicasToKeep(graph.source?.roles ?? {}, standings);
  for (const workload of old) {
    const replicas = keep[roleOf(workload)] ?? 0;
    if (replicas === liveReplicas(workload)) continue;
    await onFresh(cluster, workload, (fresh) => patchAsRead(cluster, fresh, {}, { spec: { replicas } }));
    say(`Scaled ${kindAndName(workload)} from ${liveReplicas(workload)} to ${replicas}`);
  }
  if (Object.values(keep).some((count) => count > 0)) {
    const ready = Object.entries(standings).map(([role, { operators }]) => `${role} ${operators}`);
    return `more of the operator's workers to be ready (${ready.join(', ')}). With no spare GPUs, that takes an unavailable budget above 0`;
  }
  return oldPods.size > 0 ? `${oldPods.size} old pods to stop` : undefined;
}

function hasTakenUp({ dgd, dcds, dependents }: LiveGraph, roles: readonly string[]): boolean {
  if (!dgd || isTerminating(dgd)) return false;
  const hasDcd = (role: string): boolean => dcds.some((dcd) => isOwnedBy(dcd, [dgd]) && roleOf(dcd) === role);
  return dependents.some(({ kind }) => kind === 'PodCliqueSet') || (dcds.length > 0 && roles.every(hasDcd));
}

/** Takes the next step of replacing what was let go with the operator's own. Says what it waits for, unless it is done. */
export async function retireOldWorkers(cluster: Cluster, adoption: Adoption): Promise<string | undefined> {
  const { live, graph } = adoption;
  if (!hasTakenUp(live, Object.keys(graph.source?.roles ?? {})))
    return 'the DGD to be synced, and the operator to act on it';
  const marked = live.objects.filter((object) => isHandedBack(object, live));
  const inUse = marked.filter((object) => dcdOf(object, live));
  for (const object of inUse) await giveTo(cluster, object, dcdOf(object, live));
  const left = marked.filter((object) => !inUse.includes(object));
  const workers = left.filter((object) => live.workers.includes(object));
  const frontends = left.filter((object) => live.frontends.includes(object));
  const awaited = workers.length > 0 ? await drain(cluster, adoption, workers) : undefined;
  if (awaited) return awaited;
  if (frontends.length > 0 && GraphState.parse(live.dgd?.status)?.state !== 'successful') return 'the DGD to be ready';
  const hashes = new Set(workers.map(podHashOf));
  const isOld = (object: Manifest): boolean =>
    hashes.has(object.metadata.labels?.[WORKER_HASH_LABEL] ?? '') || workers.some((each) => isServiceOf(object, each));
  // The workloads last, since they tell which of the other objects are old.
  const others = left.filter((object) => !workers.includes(object) && !frontends.includes(object));
  for (const object of [...others, ...frontends, ...workers]) {
    if (others.includes(object) && !isOld(object)) {
      const isGraphsOwn =
        object.metadata.labels?.[GRAPH_LABEL] === live.name && object.kind !== 'PersistentVolumeClaim';
      await giveTo(cluster, object, isGraphsOwn ? live.dgd : undefined);
    } else await onFresh(cluster, object, (fresh) => removeAsRead(cluster, fresh, 'Background'));
  }
  return undefined;
}
