import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { POD } from '../e2e/harness/kinds.js';
import { startReconciler } from '../e2e/harness/reconciler.js';
import { createRepository } from '../e2e/harness/repository.js';
import { eventually, start, WAVEGATE, wavegate } from '../support/cli.js';
import { freePorts } from '../support/daemon.js';
import { serveGit } from '../support/installed.js';
import { openCrd } from '../support/open-crd.js';
import { repository as recipeFolder, TUNING_FILE, tuningText } from '../support/recipes.js';
import { LOGIN, secret } from './harness/as-installed.js';
import { OURS, requestReconcile, startFlux } from './harness/flux.js';
import { describeWithPeers, manifestsOf, programOf } from './harness/peers.js';

const SOURCE = 'source.toolkit.fluxcd.io/v1';
const inFlux = (apiVersion, kind, name) => ({ apiVersion, kind, metadata: { name, namespace: 'flux-system' } });
const RELEASE = inFlux('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'gpu-operator');
const GIT = inFlux(SOURCE, 'GitRepository', 'flux-system');
const PARENT = inFlux('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'gpu-stack');
const SKYHOOK = { apiVersion: 'skyhook.nvidia.com/v1alpha1', kind: 'Skyhook', metadata: { name: 'tuning' } };
const CHARTS = [RELEASE, inFlux(SOURCE, 'HelmRepository', ''), inFlux(SOURCE, 'OCIRepository', '')];
const TAINT = { key: 'skyhook.nvidia.com', value: 'runtime-required', effect: 'NoSchedule' };

/** With quantities spelled as AICR's own tuning spells them. */
function tuning({ version = '1.0.0', tolerations = [] as object[] } = {}) {
  const resources = { cpuLimit: '4000m', cpuRequest: '2000m', memoryLimit: '8192Mi', memoryRequest: '4096Mi' };
  const spec = {
    runtimeRequired: true,
    nodeSelectors: { matchLabels: { pool: 'gpu' } },
    additionalTolerations: tolerations,
    packages: { tuned: { image: 'registry.example.com/tuned', version, resources } },
  };
  return tuningText(spec, { kind: 'Skyhook' });
}

describeWithPeers(
  "a recipe on the real Flux and Skyhook's operator",
  ['source-controller', 'kustomize-controller', 'skyhook'],
  function () {
    this.timeout(0).bail();
    const ending = new AbortController();
    const gates = new Map<string, ReturnType<typeof start>>();
    const packagePods = new Set();
    let [flux, world, repository, remote]: any[] = [];
    /** How the stand-in kubelet ends the tuning's pods. They run for as long as it is undefined. */
    let exitCode: number | undefined;

    const gateSaid = () => [...gates.values()].map(({ output }) => output.stderr + output.stdout).join('\n');
    const driver = () => world.cached(RELEASE)?.spec.values.driver.version;
    const stages = () =>
      world
        .ofKind(PARENT)
        .map(
          ({ metadata, status }) =>
            `${metadata.name}: ${status?.conditions?.find(({ type }) => type === 'Ready')?.message}`,
        );
    const until = (what, check) =>
      eventually(() => [what, ...stages(), gateSaid(), flux.daemons.tails()].join('\n'), check, 150);

    async function push(version, text?) {
      const refs = [{ name: 'nodewright-operator', version: 'v0.15.1' }];
      const recipe = { set: [`gpu-operator:driver.version=${version}`] };
      await repository.commit('Render', async (clone) => {
        cpSync(recipeFolder({ refs, recipe, files: { [TUNING_FILE]: text ?? '' } }), clone, { recursive: true });
        const { code, stderr } = await wavegate(['render', 'stack', '--for', 'flux', '--out', 'rendered'], {
          cwd: clone,
        });
        assert.equal(code, 0, stderr);
      });
      if (world.cached(GIT)) await requestReconcile(world, GIT);
    }

    /** A stand-in for helm-controller and the charts' sources: all is ready at once. */
    async function passCharts() {
      for (const object of CHARTS.flatMap((type) => world.ofKind(type))) {
        const observedGeneration = object.metadata.generation;
        if (object.status?.observedGeneration === observedGeneration) continue;
        const ready = {
          type: 'Ready',
          status: 'True',
          reason: 'Succeeded',
          message: '',
          lastTransitionTime: new Date().toISOString(),
        };
        await world.patch(object, { status: { observedGeneration, conditions: [ready] } }, '/status');
      }
    }

    /** A stand-in kubelet. It runs the gate Job's real command, under its rendered account. */
    async function tend(pod) {
      const { metadata, spec, status } = pod;
      if (metadata.deletionTimestamp) return world.remove(pod, { gracePeriodSeconds: 0 });
      if (metadata.labels['skyhook.nvidia.com/name']) {
        packagePods.add(metadata.uid);
        if (exitCode === undefined || status.initContainerStatuses) return;
        const ended = ({ name, image }) => ({
          name,
          image,
          imageID: image,
          ready: false,
          restartCount: 0,
          state: { terminated: { exitCode } },
        });
        return world.patch(pod, { status: { initContainerStatuses: spec.initContainers.map(ended) } }, '/status');
      }
      if (gates.has(metadata.uid)) return;
      const env = { KUBECONFIG: await world.plane.kubeconfigFor(metadata.namespace, spec.serviceAccountName) };
      const gate = start(process.execPath, [WAVEGATE, ...spec.containers[0].args, '--interval=1'], { env });
      gates.set(metadata.uid, gate);
      void gate.ended.then(
        ({ code }) => code === 0 && world.patch(pod, { status: { phase: 'Succeeded' } }, '/status').catch(() => {}),
      );
    }

    before(async () => {
      const crds = [
        ...manifestsOf('skyhook', 'operator/config/crd/bases'),
        openCrd('HelmRelease', ['helm.toolkit.fluxcd.io', 'v2', 'helmreleases'], 'Namespaced'),
      ];
      flux = await startFlux({ crds, flags: ['--requeue-dependency=2s'] });
      ({ world } = flux);
      await Promise.all([...CHARTS, SKYHOOK].map(world.track));
      const node = {
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name: 'gpu-1', labels: { pool: 'gpu' } },
        spec: { taints: [TAINT] },
      };
      await world.plane.request('POST', '/api/v1/nodes', node);
      await world.plane.request('POST', '/api/v1/namespaces', { metadata: { name: 'skyhook' } });
      const [metrics, probe] = await freePorts(2);
      flux.daemons.start('skyhook', programOf('skyhook'), [], {
        KUBECONFIG: world.plane.kubeconfig,
        METRICS_PORT: `127.0.0.1:${metrics}`,
        PROBE_PORT: `127.0.0.1:${probe}`,
        ENABLE_WEBHOOKS: 'false',
        NAMESPACE: 'skyhook',
        LOG_LEVEL: 'info',
      });
      await flux.daemons.untilReady(probe);
      const context = { signal: ending.signal, log: () => {} };
      startReconciler(context, 'charts', passCharts, 200);
      startReconciler(context, 'kubelet', () => Promise.all(world.ofKind(POD).map(tend)), 200);
      repository = await createRepository();
      remote = await serveGit(repository.remote, LOGIN);
    });

    after(async () => {
      ending.abort();
      for (const { child } of gates.values()) child.kill();
      remote?.close();
      await flux?.stop();
    });

    it('holds the GPU Operator until the nodes are tuned, while Flux applies the tuning again', async () => {
      await push('one', tuning());
      const source = { url: remote.url, ref: { branch: 'main' }, interval: '1m', secretRef: { name: 'git' } };
      const parent = {
        interval: '10m',
        sourceRef: { kind: 'GitRepository', name: 'flux-system' },
        path: './rendered',
        prune: true,
      };
      await world.plane.apply([
        secret('flux-system', 'git', LOGIN),
        { ...GIT, metadata: { ...GIT.metadata, labels: OURS }, spec: source },
      ]);
      await world.plane.apply([{ ...PARENT, spec: parent }]);
      await until('the gate to wait', () => packagePods.size > 0 && /Skyhook tuning is in_progress/.test(gateSaid()));

      const stage = inFlux(PARENT.apiVersion, PARENT.kind, 'nodewright-customizations');
      const asked = (await requestReconcile(world, stage)).metadata.annotations['reconcile.fluxcd.io/requestedAt'];
      await until('the second apply', () => world.cached(stage).status.lastHandledReconcileAt === asked);
      assert.deepEqual([packagePods.size, driver()], [1, undefined]);
      exitCode = 0;
      await until('the GPU Operator', () => driver() === 'one');
      assert.equal((await world.plane.request('GET', '/api/v1/nodes/gpu-1')).spec.taints, undefined);
    });

    it('opens again after an edit that needs no work on a node', async () => {
      await push('two', tuning({ tolerations: [{ key: 'dedicated', operator: 'Exists' }] }));
      await until('the new driver', () => driver() === 'two');
      const { metadata, status } = world.cached(SKYHOOK);
      assert.ok(
        status.observedGeneration < metadata.generation,
        'the operator stamped the edit, so this shows nothing',
      );
    });

    it('says that an upgrade of the tuning fails, and holds the driver', async () => {
      exitCode = 1;
      await push('three', tuning({ version: '2.0.0' }));
      await until('the error', () => /Skyhook tuning is erroring/.test(gateSaid()));
      assert.equal(driver(), 'two');
    });

    it('applies nothing of a commit that adds a gate, while the parent is suspended', async () => {
      exitCode = 0;
      await push('four');
      await until('the stack without tuning', () => driver() === 'four');
      await world.patch(PARENT, { spec: { suspend: true } });
      await push('five', tuning({ version: '3.0.0' }));
      const revision = repository.head();
      await until('a stage to miss its folder', () =>
        world
          .ofKind(PARENT)
          .some(({ status }) => status.conditions.some(({ message }) => /path not found/.test(message))),
      );
      await until('the source', () => world.cached(GIT).status.artifact.revision.endsWith(revision));
      assert.equal(driver(), 'four');
    });
  },
);
