import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { git, wavegate } from '../../support/cli.js';
import { toYaml } from '../../support/yaml.js';
import { createAdvancer } from './advancer.js';
import { startArgoCd, type ArgoCdOptions } from './argocd.js';
import { startControllers } from './controllers.js';
import { startFlux } from './flux.js';
import { graphSource, type Graph } from './graph-source.js';
import { COMPONENT, GRAPH, POD } from './kinds.js';
import { addNodes, startKubelet } from './kubelet.js';
import { checkPromises, type Edit } from './monitor.js';
import { imageTagOf, isReady } from './pods.js';
import { startRecorder } from './recorder.js';
import { createRepository, readLedgers } from './repository.js';
import { objectsIn, whyUnsettled } from './settled.js';
import type { World } from './world.js';

const PATH = 'apps/llm';
const BOT_BRANCH = 'rendered';

/** These only end a hang: nothing is measured by them. */
let silenceLimitMs = 75_000;
const LOG_LIMIT = 3000;

export interface StageOptions {
  /** `{gpus, labels, taints}` each. */
  nodes?: object[];
  /** Added to `wavegate.yaml`. */
  config?: Record<string, unknown>;
  kubelet?: { startMs?: number; stopMs?: number };
  /** Starts another kubelet in place of the one that runs nothing. It must give `killed`. */
  startKubelet?: (context) => any;
  argocd?: ArgoCdOptions;
  /** Selects the stand-in Flux. `spec` adds to its Kustomization's. */
  flux?: { pollMs?: number; spec?: object };
  /** Starts a real syncer in place of a stand-in. If it gives `installed`, `advance` runs as that says. */
  syncer?: (context, source) => Promise<any>;
  /** The real controllers of the workloads run, so their stand-ins must not. */
  realControllers?: boolean;
}

export type Stage = Awaited<ReturnType<typeof createStage>>;

/** One scenario's namespace, nodes, repository, stand-ins and monitor. They run until `signal` aborts. */
export async function createStage(world: World, signal: AbortSignal, options: StageOptions) {
  const startedAt = Date.now();
  const lines: string[] = [];
  let loggedAt = startedAt;
  function log(line) {
    loggedAt = Date.now();
    lines.push(`${((loggedAt - startedAt) / 1000).toFixed(2).padStart(7)} ${line}`);
  }

  const namespace = await world.plane.createNamespace('e2e');
  const repository = await createRepository();
  const context = { world, namespace, repository, signal, log };
  const config: any = { version: 1, namespace, soakSeconds: 0, ...options.config };
  const usesBotBranch = Boolean(options.flux) || options.argocd?.plugin === false;
  const branch = usesBotBranch ? BOT_BRANCH : 'main';
  const graphs: Record<string, Graph | undefined> = {};
  const edits: Record<string, Edit[]> = {};
  let hold;

  async function beforeSync(checkout) {
    const step = hold && readLedgers(join(checkout, PATH)).llm;
    if (!step || hold.held || !hold.test(step)) return;
    log(`holding step ${step.sequence} back from the syncer`);
    await new Promise((release) => (hold.held = { step, release }));
  }

  const nodes = await addNodes(context, options.nodes ?? [{ gpus: 64 }]);
  const recorder = startRecorder(context);
  const kubelet = options.startKubelet?.(context) ?? startKubelet(context, options.kubelet);
  if (!options.realControllers) startControllers(context);
  const source = { path: usesBotBranch ? `rendered/${PATH}` : PATH, branch, beforeSync };
  const syncer = await (options.syncer
    ? options.syncer(context, source)
    : options.flux
      ? startFlux(context, source, options.flux)
      : startArgoCd(context, source, options.argocd));
  const branchArgs = usesBotBranch ? ['--branch', branch, '--for', options.flux ? 'flux' : 'argocd'] : [];
  const advance = createAdvancer(context, [PATH, ...branchArgs], syncer.installed);

  const ledgersAt = async (revision) => (revision ? readLedgers(join(await repository.checkout(revision), PATH)) : {});

  /** Gives the first truthy result of `check`. It gives up only once nothing at all has happened for a long time. */
  async function until(what, check) {
    for (const since = Date.now(); ; await sleep(50)) {
      const result = await check();
      if (result) return result;
      advance.assertRunning();
      if (Date.now() > Math.max(since, loggedAt) + silenceLimitMs || lines.length > LOG_LIMIT) {
        // The run has failed by now. If every scenario hangs alike, the report should not take ten minutes.
        silenceLimitMs = 15_000;
        throw new Error(`gave up waiting for ${typeof what === 'function' ? what() : what}`);
      }
    }
  }

  /** Runs the real command in the user's clone, against the cluster. */
  async function run(args, { pull = false } = {}) {
    if (pull) await git(repository.clone, 'pull', '--ff-only');
    return wavegate(args, { cwd: repository.clone, env: { KUBECONFIG: world.plane.kubeconfig } });
  }

  function tellMonitor(changed: Record<string, Graph | undefined>, ledgers, version) {
    for (const [name, graph] of Object.entries(Object.assign(graphs, changed))) {
      const { gpuBudget, soakSeconds } = config;
      const afterSequence = ledgers[name]?.sequence ?? -1;
      (edits[name] ??= []).push({ graph, gpuBudget, soakSeconds, version, afterSequence });
    }
  }

  /** Pushes graphs by name (undefined removes one), and tells the monitor. `prepare` may then edit the clone further. */
  async function commit(changed: Record<string, Graph | undefined>, prepare = async (_clone): Promise<any> => {}) {
    const version = world.latestVersion();
    let ledgers;
    await repository.commit(`Edit ${Object.keys(changed).join(', ')}`, async (clone) => {
      ledgers = usesBotBranch ? await ledgersAt(repository.head(branch)) : readLedgers(join(clone, PATH));
      const sources = Object.entries(changed).map(([name, graph]) => [
        `${PATH}/${name}.yaml`,
        graph ? graphSource(name, graph) : null,
      ]);
      repository.write({ [`${PATH}/wavegate.yaml`]: toYaml(config), ...Object.fromEntries(sources) });
      await prepare(clone);
    });
    log(`committed ${JSON.stringify(changed)}`);
    tellMonitor(changed, ledgers, version);
    if (!usesBotBranch || options.syncer) syncer.notify();
  }

  /** Waits for the clean end: the target alone, ready and synced, every wave back at 0, and nothing leaked. */
  async function settled() {
    let reason;
    await until(
      () => `a clean end: ${reason}`,
      async () => !(reason = await whyUnsettled(context, { syncer, branch, path: PATH, graphs })),
    );
  }

  const violations = () =>
    Object.keys(edits).flatMap((name) => checkPromises(name, recorder.events, edits[name], kubelet.killed));

  const edit = (graph: Graph | undefined) => commit({ llm: graph });

  async function install(first: Record<string, Graph>, { init = !usesBotBranch } = {}) {
    await commit(first, async () => {
      const { code, stderr } = init ? await run(['init', PATH]) : { code: 0, stderr: '' };
      assert.equal(code, 0, stderr);
    });
    await advance.start();
  }

  const pods = ({ graph = 'llm', image, role }: any = {}) =>
    world.ofKind(POD, namespace).filter((pod) => {
      const { [GRAPH]: owner, [COMPONENT]: component } = pod.metadata.labels ?? {};
      return (
        owner === graph &&
        (role ? component === role : component !== 'frontend') &&
        (!image || imageTagOf(pod) === image)
      );
    });

  async function editAndHold(graph: Graph | undefined, test) {
    const holding: any = (hold = { test });
    await edit(graph);
    return until('the step to hold', () => holding.held);
  }

  async function editAndStopAt(graph: Graph, test) {
    const { step, release } = await editAndHold(graph, test);
    await advance.stop();
    release();
    const counts = step.generations.flatMap(({ roles }) => Object.entries<any>(roles));
    const total = counts.reduce((sum, [role, { replicas }]) => sum + replicas * (graph.roles[role]?.nodes ?? 1), 0);
    const isLive = () => syncer.synced()?.revision === repository.head(branch);
    await until(`step ${step.sequence} to be live`, () => isLive() && pods().length === total && pods().every(isReady));
    return step;
  }

  return {
    ...context,
    path: PATH,
    config,
    nodes,
    kubelet,
    /** Lets pods start in another namespace too. */
    async startKubeletIn(other) {
      startKubelet({ ...context, namespace: other }, options.kubelet);
      await addNodes({ ...context, namespace: other }, [{ gpus: 8 }]);
    },
    syncer,
    advance,
    events: recorder.events,
    until,
    run,
    commit,
    settled,
    /** Pushes the first version of graphs, by name, and starts `advance`. With `init`, the same commit records them. */
    install,
    /** Installs the graph `llm`, and waits for it. */
    async deploy(graph: Graph) {
      await install({ llm: graph });
      await until('advance to note the cluster', () => advance.output().includes('note the cluster'));
      await settled();
    },
    /** Waits until the syncer has applied the newest commit, or has found that it does not render. */
    async caughtUp() {
      syncer.notify();
      const isBroken = ({ sync, conditions }: any = {}) =>
        sync?.revision === repository.head(branch) && conditions.length > 0;
      await until(
        'the sync',
        () => syncer.synced()?.revision === repository.head(branch) || isBroken(syncer.object().status),
      );
    },
    /** Pushes a new version of `llm`. */
    edit,
    /** Tells the monitor and `settled` the counts that an autoscaler is about to ask for. */
    async expect(graph: Graph) {
      const version = world.latestVersion();
      tellMonitor({ llm: graph }, await ledgersAt(repository.head(branch)), version);
    },
    /** Edits, and waits for the clean end. */
    rollTo: (graph: Graph | undefined) => edit(graph).then(settled),
    /** Edits, and keeps the first step whose `state.json` passes `test` from the syncer. Gives `{step, release}`. */
    editAndHold,
    /** Edits, and stops `advance` at the first step that passes `test`. Gives it once it is live and its pods are ready. */
    editAndStopAt,
    /** A graph's `state.json` at the head of the remote. */
    ledger: async (graph = 'llm') => (await ledgersAt(repository.head(branch)))[graph],
    /** A graph's worker pods, by `image` tag and `role` if given. */
    pods,
    objects: () => objectsIn(context),
    /** The promises that have been broken so far. */
    async violations() {
      await recorder.flush();
      return violations();
    },
    report: () =>
      [
        ...violations(),
        '--- events',
        ...lines.slice(-250),
        '--- advance',
        ...advance
          .output()
          .split('\n')
          .filter((line, index, all) => index > all.length - 8 || !/WaitingForSync|^ +Application/.test(line))
          .slice(-60),
      ].join('\n'),
  };
}
