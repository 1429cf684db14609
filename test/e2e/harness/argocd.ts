import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { generateManifests } from './argocd-plugin.js';
import { annotationOf, differs, extraOf, hasOption, startAttempt, waveOf, withAnnotations } from './argocd-sync.js';
import { APPLICATION, keyOf } from './kinds.js';
import { isTerminating, timestamp } from './pods.js';
import { startReconciler } from './reconciler.js';

const RETRY_LIMIT = 5;
/** Spares the API server from tracking the owner of each field, on an object that is written so often. */
const UNTRACKED = { managedFields: [{}] };

export interface ArgoCdOptions {
  /** How often Git is polled. With Infinity, only the refresh annotation reveals a commit. */
  pollMs?: number;
  /** The unit of the back-off of retries (O4) and self-heal (O3). */
  backoffMs?: number;
  /** The pause after each wave (S10). None unless given. */
  waveDelayMs?: number;
  selfHeal?: boolean;
  /** Loses the first request to refresh for each commit, as a refresh that is running does. */
  losesRefreshes?: boolean;
  /** Prunes in a wave after the last, as with `PruneLast=true`. */
  pruneLast?: boolean;
  /** False builds the path with Kustomize, as for a branch of rendered output. */
  plugin?: boolean;
  /** Lua checks by kind: Wavegate's own unless given. */
  healthChecks?: any[];
  /** Changes each generated object, as a faulty renderer would. */
  transform?: (object) => any;
}

/** A stand-in Argo CD with one auto-syncing Application, named after the namespace. Rules are cited from "argocd". */
export async function startArgoCd(context, { path, branch, beforeSync }, options: ArgoCdOptions = {}) {
  const { world, repository, namespace: name, signal, log } = context;
  const {
    pollMs = 1000,
    backoffMs = 100,
    waveDelayMs = 0,
    selfHeal = true,
    losesRefreshes,
    pruneLast,
    plugin = true,
    healthChecks,
    transform = (same) => same,
  } = options;
  const application = await world.create({
    ...APPLICATION,
    metadata: { name, namespace: 'argocd', finalizers: ['resources-finalizer.argocd.argoproj.io'] },
    spec: {
      project: 'default',
      source: {
        repoURL: repository.remote,
        path,
        targetRevision: branch,
        plugin: plugin ? { name: 'wavegate' } : undefined,
      },
      destination: { server: 'https://kubernetes.default.svc', namespace: name },
      syncPolicy: { automated: { prune: true, selfHeal } },
    },
  });
  await world.caughtUp(await world.patch(application, { metadata: UNTRACKED }));

  /** The latest comparison: `{revision, objects}` or `{revision, error}`. */
  let compared;
  /** The running operation. */
  let operation;
  let state;
  let status;
  let polledAt = 0;
  let notified = false;
  let lostRevision;
  let heals = { count: 0, notBefore: 0 };

  const update = async (patch) => world.caughtUp(await world.patch(application, patch));
  const trackingId = (object) => `${name}:${keyOf(object)}`;
  /** D4: a child that copied the annotation is not the Application's. */
  const tracked = () =>
    world.everything().filter((object) => annotationOf(object, 'tracking-id') === trackingId(object));

  function outOfSync() {
    const changed = compared.objects.filter((object) => differs(object, world.cached(object)));
    return [...changed, ...extraOf(tracked(), compared.objects)];
  }

  /** O1, O6 and C13. It goes on during an operation. */
  async function compare() {
    const live = world.cached(application);
    if (!live) return;
    if (annotationOf(live, 'refresh')) {
      await update({ metadata: { annotations: { 'argocd.argoproj.io/refresh': null } } });
      if (losesRefreshes && lostRevision !== (lostRevision = repository.head(branch))) return;
    } else if (compared && !notified && Date.now() < polledAt + pollMs) return;
    notified = false;
    polledAt = Date.now();
    const revision = repository.head(branch);
    if (!revision || revision === compared?.revision) return;
    const checkout = await repository.checkout(revision);
    const { objects, error } = await generateManifests(application, checkout, revision);
    if (error !== undefined) log(`argocd: ${revision.slice(0, 7)} does not render: ${error}`);
    await beforeSync(checkout);
    const stamp = (object) =>
      withAnnotations(transform(object), { 'argocd.argoproj.io/tracking-id': trackingId(object) });
    compared = { revision, error, objects: objects?.map(stamp) };
    wakeOperations();
  }

  function comparison() {
    const { revision, error, objects } = compared;
    return {
      sync: { revision, status: !objects ? 'Unknown' : outOfSync().length > 0 ? 'OutOfSync' : 'Synced' },
      conditions: objects ? [] : [{ type: 'ComparisonError', message: error }],
    };
  }

  async function reportComparison() {
    const next = comparison();
    if (!isDeepStrictEqual(status, next)) await update({ status: next });
    status = next;
  }

  /** The whole state is written each time, so a patch from outside can be lost (O8). */
  async function reportOperation(changes, more = {}) {
    const syncResult = { revision: operation.revision, resources: operation.attempt?.results() ?? [] };
    const next = { ...state, syncResult, ...changes };
    if (isDeepStrictEqual(state, next)) return;
    const compares = comparison();
    await update({ ...more, status: { ...compares, operationState: next } });
    [state, status] = [next, compares];
  }

  async function finish(phase, message) {
    log(`argocd: ${operation.revision.slice(0, 7)} ${phase}: ${message}`);
    await reportOperation({ phase, message, finishedAt: timestamp() }, { operation: null });
    operation = undefined;
    wakeOperations();
  }

  /** O2 and O3. */
  async function autoSync() {
    const { revision, objects } = compared;
    const differing = objects ? outOfSync() : [];
    if (differing.length === 0 || objects.length === 0) return;
    const isRepeat = state?.syncResult.revision === revision;
    if (isRepeat && (state.phase !== 'Succeeded' || !selfHeal || Date.now() < heals.notBefore)) return;
    const count = isRepeat ? heals.count + 1 : 0;
    heals = { count, notBefore: Date.now() + backoffMs * 3 ** count };
    const only = isRepeat ? new Set(differing.map(keyOf)) : undefined;
    const request = {
      sync: { revision, prune: true },
      initiatedBy: { automated: true },
      retry: { limit: RETRY_LIMIT },
    };
    operation = { revision, objects, only, retryAt: 0 };
    const fresh = { operation: request, startedAt: timestamp(), finishedAt: null, retryCount: null };
    await reportOperation({ ...fresh, phase: 'Running', message: '' }, { operation: request });
  }

  /** O4, O6 and O8. */
  async function operate() {
    const isTerminated = world.cached(application).status?.operationState?.phase === 'Terminating';
    if (isTerminated) return finish('Failed', 'Operation terminated');
    if (Date.now() < operation.retryAt) return;
    const selected = (objects) => objects.filter((object) => operation.only?.has(keyOf(object)) ?? true);
    const [desired, extra] = [operation.objects, extraOf(tracked(), operation.objects)].map(selected);
    operation.attempt ??= startAttempt(context, { desired, extra, prune: true, pruneLast, healthChecks });
    const { phase, message, again } = await operation.attempt.pass();
    if (again) return sleep(waveDelayMs).then(operate);
    if (phase === 'Running') return reportOperation({ message, finishedAt: null });
    const retryCount = (state.retryCount ?? 0) + 1;
    if (phase === 'Succeeded' || retryCount > RETRY_LIMIT) return finish(phase, message);
    await reportOperation({
      retryCount,
      message: `${message}. Retrying attempt #${retryCount}.`,
      finishedAt: timestamp(),
    });
    Object.assign(operation, { attempt: undefined, retryAt: Date.now() + backoffMs * 2 ** retryCount });
  }

  /** X1 and X2. */
  async function finalize() {
    const doomed = tracked().filter((object) => !hasOption(object, 'Delete=false'));
    if (doomed.length === 0) return void (await world.patch(application, { metadata: { finalizers: null } }));
    const last = Math.max(...doomed.map(waveOf));
    for (const object of doomed.filter((each) => waveOf(each) === last && !isTerminating(each))) {
      await world.remove(object, { propagationPolicy: 'Foreground' });
    }
  }

  async function reconcile() {
    const live = world.cached(application);
    if (!live || !compared) return;
    if (!operation) await (isTerminating(live) ? finalize() : autoSync());
    if (operation) await operate();
    if (!isTerminating(live)) await reportComparison();
  }

  const wakeOperations = startReconciler(context, 'argocd', reconcile, 200);
  const wakeComparison = startReconciler(context, 'argocd', compare, 200);
  world.onChange(name, signal, (object, previous) => (object ?? previous).kind !== 'Pod' && wakeOperations());
  world.onChange('argocd', signal, (object) => {
    if (object?.metadata.name !== name) return;
    wakeComparison();
    wakeOperations();
  });

  return {
    /** The live Application, or undefined once deleted. */
    object: () => world.cached(application),
    /** The revision and its objects, if they are all applied and nothing else is tracked. */
    synced: () => (compared?.objects && !operation && outOfSync().length === 0 ? compared : undefined),
    /** What a Git webhook does. */
    notify() {
      notified = true;
      wakeComparison();
    },
  };
}
