import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RECIPE_HEALTH_CHECKS } from '../../generators/recipe/health.js';
import { openCrd } from '../support/open-crd.js';
import { readBuild } from './harness/argocd-plugin.js';
import { startArgoCd } from './harness/argocd.js';
import { createRepository } from './harness/repository.js';
import { startWorld } from './harness/world.js';
import { crdOf } from './nodes/plane.js';
import { eventually, PROJECT, run, startWavegate, tempFolder, wavegate } from '../support/cli.js';

const TAINT = { key: 'nodewright.nvidia.com', value: 'runtime-required', effect: 'NoSchedule' };
const NODES = { 'system-1': 'system', 'gpu-1': 'gpu', 'gpu-2': 'gpu' };
const TUNING = { apiVersion: 'nodewright.nvidia.com/v1alpha1', kind: 'NodeWright', metadata: { name: 'tuning' } };
const MODULES = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'kernel-modules', namespace: 'gpu-operator' },
};

const copyExample = (top) => {
  for (const name of ['aicr-data', 'gpu-stack'])
    cpSync(join(PROJECT, 'examples', name), join(top, name), { recursive: true });
};

/** The API server, scheduler, Job controller and gate are real. The test plays the kubelet and NodeWright's operator. */
describe('the example recipe on pre-tainted nodes', () => {
  let world;
  let plane;
  let stopping;

  before(async () => {
    world = await startWorld();
    plane = world.plane;
    const sources = ['HelmRepository', 'OCIRepository'].map((kind) =>
      openCrd(kind, ['source.toolkit.fluxcd.io', 'v1', kind.toLowerCase().replace(/y$/, 'ies')], 'Namespaced'),
    );
    await plane.installCrds([
      crdOf('NodeWright'),
      openCrd('HelmRelease', ['helm.toolkit.fluxcd.io', 'v2', 'helmreleases'], 'Namespaced'),
      ...sources,
    ]);
  });
  after(() => world.stop());

  beforeEach(async () => {
    stopping = new AbortController();
    await plane.request('DELETE', '/api/v1/nodes');
    for (const [name, pool] of Object.entries(NODES)) {
      const status = { allocatable: { cpu: '8', memory: '32Gi', pods: '20' } };
      await plane.request('POST', '/api/v1/nodes', {
        metadata: { name, labels: { pool } },
        spec: { taints: [TAINT] },
        status,
      });
    }
  });
  afterEach(() => stopping.abort());

  const untaint = (...names) =>
    Promise.all(names.map((name) => plane.request('PATCH', `/api/v1/nodes/${name}`, { spec: { taints: null } })));

  async function completeTuning() {
    const { metadata } = await plane.get(TUNING);
    const status = { status: 'complete', observedGeneration: metadata.generation, completeNodes: '2/2' };
    await world.patch(TUNING, { status }, '/status');
  }

  /** Runs the gate's pod once it is scheduled: its own arguments, as its own service account. */
  async function runGatePod() {
    const pod = await eventually('the gate pod to be scheduled', () =>
      world
        .ofKind({ kind: 'Pod' }, 'nodewright')
        .find(({ spec, status }) => spec.nodeName && status.phase === 'Pending'),
    );
    const KUBECONFIG = await plane.kubeconfigFor('nodewright', pod.spec.serviceAccountName);
    const { child, output, ended } = startWavegate(pod.spec.containers[0].args, { env: { KUBECONFIG } });
    stopping.signal.addEventListener('abort', () => child.kill());
    return {
      KUBECONFIG,
      says: (pattern) =>
        eventually(
          () => `${pattern} in: ${output.stderr}`,
          () => pattern.test(output.stderr),
        ),
      async finish() {
        const { code, stdout, stderr } = await ended;
        assert.equal(code, 0, stderr);
        assert.match(stdout, /^open: /);
        await world.caughtUp(await world.patch(pod, { status: { phase: 'Succeeded' } }, '/status'));
      },
    };
  }

  it('holds the later waves on a stand-in Argo CD until tuning is complete and the taints are gone, and again on a change', async () => {
    const remote = await createRepository();
    await remote.commit('Add the stack', copyExample);
    const context = { world, repository: remote, namespace: 'default', signal: stopping.signal, log() {} };
    const where = { path: 'gpu-stack', branch: 'main', beforeSync() {} };
    const argo = await startArgoCd(context, where, { healthChecks: [...RECIPE_HEALTH_CHECKS] });
    const child = (name) =>
      plane.get({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata: { name, namespace: 'argocd' } });
    const message = () => argo.object().status?.operationState?.message ?? '';
    const waitsFor = (what) =>
      eventually(
        () => `a wait for ${what}, not: ${message()}`,
        () => message().includes(what),
      );
    async function install(name) {
      await waitsFor(`Application/${name}`);
      const application = await child(name);
      const sync = { status: 'Synced', comparedTo: { source: application.spec.source } };
      await world.patch(application, { status: { sync, health: { status: 'Healthy' } } });
    }
    const behindTheGate = () => Promise.all([plane.get(MODULES), child('gpu-operator'), child('dynamo-platform')]);

    for (const name of ['cert-manager', 'dynamo-crds']) await install(name);
    await waitsFor('Application/nodewright-operator');
    assert.equal(await plane.get(TUNING), undefined);
    await install('nodewright-operator');
    await waitsFor('NodeWright/tuning');
    assert.deepEqual(await behindTheGate(), [undefined, undefined, undefined]);

    await completeTuning();
    await untaint('gpu-1');
    const gate = await runGatePod();
    await gate.says(/waiting: .*gpu-2/);
    await waitsFor('Job/wavegate-gate');
    assert.deepEqual(await behindTheGate(), [undefined, undefined, undefined]);
    for (const attempt of [
      'get secrets --all-namespaces',
      'taint node gpu-2 a:NoSchedule',
      'get deployments -n default',
    ]) {
      assert.match(
        (await run('kubectl', attempt.split(' '), { env: { KUBECONFIG: gate.KUBECONFIG } })).stderr,
        /forbidden/i,
      );
    }

    await untaint('gpu-2', 'system-1');
    await gate.finish();
    await install('gpu-operator');
    await eventually('the sync to end', () => argo.synced());
    assert.ok((await behindTheGate()).every(Boolean));

    const config = readFileSync(join(PROJECT, 'examples/gpu-stack/wavegate.yaml'), 'utf8');
    await remote.commit('Retune, and upgrade the driver', {
      'gpu-stack/wavegate.yaml': config.replace('580.105.08', '590.1.1\n    - tuning:intent=training'),
    });
    argo.notify();
    const driver = async () => (await child('gpu-operator')).spec.source.helm.valuesObject.driver.version;
    await waitsFor('NodeWright/tuning');
    await completeTuning();
    await waitsFor('Job/wavegate-gate');
    assert.equal(await driver(), '580.105.08');
    await (await runGatePod()).finish();
    await waitsFor('Application/gpu-operator');
    assert.equal(await driver(), '590.1.1');
  });

  it('holds the later Kustomizations on a stand-in Flux until tuning is complete, even once the taints are gone', async () => {
    await plane.request('DELETE', '/apis/nodewright.nvidia.com/v1alpha1/nodewrights');
    await plane.request('DELETE', '/apis/batch/v1/namespaces/nodewright/jobs');
    const top = tempFolder();
    copyExample(top);
    assert.equal((await wavegate(['render', 'gpu-stack', '--for', 'flux', '--out', 'out/gpu'], { cwd: top })).code, 0);
    const applyFolder = async (path) =>
      plane.apply(readBuild(await run('kustomize', ['build', path], { cwd: top })).objects);
    const kustomizations = (await applyFolder('out/gpu')).filter(({ kind }) => kind === 'Kustomization');
    const applied = new Map();

    /** flux F19, F21 and F24, at their most hasty: all but a Job is ready once applied. Gives what is still held. */
    async function reconcile() {
      const isReady = async (name) => {
        const job = applied.get(name)?.find(({ kind }) => kind === 'Job');
        return job ? (await plane.get(job)).status.succeeded > 0 : applied.has(name);
      };
      const held = () => kustomizations.filter(({ metadata }) => !applied.has(metadata.name));
      for (const { metadata, spec } of held()) {
        if (!(await Promise.all(spec.dependsOn?.map(({ name }) => isReady(name)) ?? [])).every(Boolean)) continue;
        applied.set(metadata.name, await applyFolder(spec.path));
        return reconcile();
      }
      return held()
        .map(({ metadata }) => metadata.name)
        .sort();
    }

    const behindTheGate = ['dynamo-platform', 'gpu-operator', 'gpu-operator-prerequisites'];
    assert.deepEqual(await reconcile(), behindTheGate);
    await untaint(...Object.keys(NODES));
    const gate = await runGatePod();
    await gate.says(/waiting: NodeWright tuning/);
    assert.deepEqual(await reconcile(), behindTheGate);
    await completeTuning();
    await gate.finish();
    await eventually('the held Kustomizations', async () => (await reconcile()).length === 0);
  });
});
