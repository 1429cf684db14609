import { healthOf } from './argocd-health.js';
import { groupOf, keyOf, nameOf } from './kinds.js';
import { isTerminating } from './pods.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** argocd S3. */
const KIND_ORDER = `Namespace NetworkPolicy ResourceQuota LimitRange PodDisruptionBudget ServiceAccount Secret ConfigMap
  StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition ClusterRole ClusterRoleBinding Role
  RoleBinding Service DaemonSet Pod ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass
  Ingress APIService`.split(/\s+/);

const rankOf = ({ kind }) => (KIND_ORDER.includes(kind) ? KIND_ORDER.indexOf(kind) : KIND_ORDER.length);
const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

export const annotationOf = (object, name) => object.metadata.annotations?.[`argocd.argoproj.io/${name}`];
export const hasOption = (object, option) =>
  (annotationOf(object, 'sync-options') ?? '').split(/\s*,\s*/).includes(option);

export const withAnnotations = (object, annotations) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
});

/** argocd S2. */
export function waveOf(object) {
  const wave = annotationOf(object, 'sync-wave');
  return /^-?\d+$/.test(wave) ? Number(wave) : 0;
}

/** argocd D2. Of drift on the live object, only a changed replica count is noticed. */
export const differs = (desired, live) =>
  live?.metadata.annotations?.[LAST_APPLIED] !== JSON.stringify(desired) ||
  (desired.spec?.replicas ?? live.spec?.replicas) !== live.spec?.replicas;

/** argocd D1: a merge patch that also removes what was applied last time and is no longer wanted. */
function threeWayPatch(last, desired) {
  if (!isMap(last) || !isMap(desired)) return desired;
  const keys = Object.keys({ ...last, ...desired });
  return Object.fromEntries(keys.map((key) => [key, key in desired ? threeWayPatch(last[key], desired[key]) : null]));
}

/** argocd S1 to S3 and P4. */
function planTasks(desired, extra, pruneLast) {
  const pruneWaves = [...new Set<number>(extra.map(waveOf))].sort((a, b) => a - b);
  const mirrored = (object) => pruneWaves.at(-1 - pruneWaves.indexOf(waveOf(object)));
  return [
    ...desired.map((object) => ({ object, wave: waveOf(object), prunes: false })),
    ...extra.map((object) => ({
      object,
      wave: pruneLast ? Math.max(...desired.map(waveOf)) + 1 : mirrored(object),
      prunes: true,
    })),
  ].sort(
    (a, b) =>
      a.wave - b.wave || rankOf(a.object) - rankOf(b.object) || nameOf(a.object).localeCompare(nameOf(b.object)),
  );
}

/** One attempt at a sync. Call `pass` until it gives a phase other than Running. Hooks (argocd K) are not run. */
export function startAttempt({ world, log }, { desired, extra, prune, pruneLast, healthChecks }) {
  const tasks: any[] = planTasks(desired, extra, pruneLast);
  const spansWaves = new Set(tasks.map(({ wave }) => wave)).size > 1;
  const inPhase = (phase) => tasks.filter(({ hookPhase }) => hookPhase === phase);

  async function apply(object) {
    const live = world.cached(object);
    if (!differs(object, live)) return { status: 'Synced', hookPhase: 'Running', message: 'unchanged' };
    const stamped = withAnnotations(object, { [LAST_APPLIED]: JSON.stringify(object) });
    const last = JSON.parse(live?.metadata.annotations?.[LAST_APPLIED] ?? '{}');
    // Stands for the delay of S10, in which Argo CD's cache sees the write.
    await world.caughtUp(await (live ? world.patch(object, threeWayPatch(last, stamped)) : world.create(stamped)));
    return { status: 'Synced', hookPhase: 'Running', message: live ? 'configured' : 'created' };
  }

  /** argocd P1, P2 and P6. */
  async function remove(object) {
    const skipped = { status: 'PruneSkipped', hookPhase: 'Succeeded' };
    if (!prune) return { ...skipped, message: 'ignored (requires pruning)' };
    if (hasOption(world.cached(object) ?? object, 'Prune=false')) return { ...skipped, message: 'ignored (no prune)' };
    await world.remove(object, { propagationPolicy: 'Foreground' });
    return { status: 'Pruned', hookPhase: 'Succeeded', message: 'pruned' };
  }

  async function runTask(task) {
    try {
      Object.assign(task, await (task.prunes ? remove : apply)(task.object));
    } catch (error: any) {
      Object.assign(task, { status: 'SyncFailed', hookPhase: 'Failed', message: error.body?.message ?? error.message });
      log(`argocd: ${nameOf(task.object)}: ${task.message}`);
    }
  }

  /** argocd S7. A finished task is never checked again. */
  async function checkHealth(task) {
    const live = world.cached(task.object);
    const health = live ? await healthOf(live, healthChecks) : 'Degraded';
    task.hookPhase = { Healthy: 'Succeeded', Degraded: 'Failed' }[health] ?? 'Running';
  }

  /** argocd S5, S6 and S8. */
  async function pass() {
    for (const { object } of tasks.filter(({ hookPhase }) => !hookPhase)) {
      if (annotationOf(object, 'hook')) throw new Error(`the stand-in runs no hooks, and ${nameOf(object)} is one`);
      if (!(await world.plane.serves(object)))
        return { phase: 'Failed', message: 'one or more synchronization tasks are not valid' };
      await world.track(object);
    }
    for (const task of inPhase('Running')) await checkHealth(task);
    const waitedFor = spansWaves && inPhase('Running')[0]?.object;
    if (waitedFor)
      return { phase: 'Running', message: `waiting for healthy state of ${groupOf(waitedFor)}/${nameOf(waitedFor)}` };
    const going = tasks.find(
      ({ status, object }) => status === 'Pruned' && world.cached(object) && isTerminating(world.cached(object)),
    );
    if (going)
      return { phase: 'Running', message: `waiting for deletion of ${groupOf(going.object)}/${nameOf(going.object)}` };
    if (inPhase('Failed').length > 0)
      return { phase: 'Failed', message: 'one or more synchronization tasks completed unsuccessfully' };

    const pending = inPhase(undefined);
    const wave = pending.filter((task) => task.wave === pending[0].wave);
    for (const task of wave.filter(({ prunes }) => prunes)) await runTask(task);
    if (inPhase('Failed').length === 0) for (const task of wave.filter(({ prunes }) => !prunes)) await runTask(task);
    const [failed] = inPhase('Failed');
    if (failed) return { phase: 'Failed', message: `one or more objects failed to apply, reason: ${failed.message}` };
    if (wave.length === pending.length) return { phase: 'Succeeded', message: 'successfully synced (all tasks run)' };
    return { phase: 'Running', again: true };
  }

  /** `status.operationState.syncResult.resources`: only the tasks that have started. */
  const results = () =>
    tasks
      .filter(({ hookPhase }) => hookPhase)
      .map(({ object, status, message, hookPhase }) => {
        const {
          apiVersion,
          kind,
          metadata: { namespace = '', name },
        } = object;
        const version = apiVersion.split('/').at(-1);
        return {
          group: groupOf(object),
          version,
          kind,
          namespace,
          name,
          status,
          message,
          hookPhase,
          syncPhase: 'Sync',
        };
      });

  return { pass, results };
}

/** The tracked live objects that are no longer desired. */
export function extraOf(tracked, desired) {
  const wanted = new Set(desired.map(keyOf));
  return tracked.filter((object) => !wanted.has(keyOf(object)));
}
