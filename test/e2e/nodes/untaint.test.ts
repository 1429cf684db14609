import assert from 'node:assert/strict';
import { join } from 'node:path';
import { connect } from '../../../plugin/cluster/client.js';
import { untaintNodes } from '../../../plugin/nodes/untaint.js';
import { startProxy } from '../../support/proxy.js';
import { PROJECT, tempFolder, wavegate } from '../../support/cli.js';
import { CUSTOM, LEGACY, NEW, node, operator, taint } from '../../support/node-objects.js';
import { emptyPlane, recorder, rule } from './plane.js';

const KEPT = 'nvidia.com/gpu=present:NoSchedule';
const RENAMED = { name: 'nodewright-controller-manager' };

describe('nodes untaint', () => {
  let plane, output;
  beforeEach(async () => {
    plane = await emptyPlane();
    output = recorder();
    await plane.apply([node('gpu', {}, [CUSTOM, KEPT, NEW, LEGACY])]);
  });

  const untaint = (options = {}, cluster = plane.cluster) =>
    untaintNodes(cluster, { configuredTaint: taint(CUSTOM), assumeStale: true, write: true, ...options }, output);
  const command = (...flags) => wavegate(['nodes', 'untaint', ...flags], { env: { KUBECONFIG: plane.kubeconfig } });
  const assertTaints = async (...taints) =>
    assert.deepEqual((await plane.node('gpu')).spec.taints ?? [], taints.map(taint));
  const withReplicas = (deployment, count) =>
    plane.applyWithStatus(deployment, { replicas: 2, readyReplicas: count, availableReplicas: count });

  async function assertRefused(reason, options = {}) {
    assert.equal(await plane.withoutWrites(() => untaint(options)), false);
    assert.match(output.said.at(-1), reason);
  }

  /** Runs with `change` made between the command's reads and its first write. */
  async function untaintDuring(change) {
    const proxy = await startProxy(plane.kubeconfig);
    let changed;
    proxy.intercept = ({ method }) => method === 'PATCH' && (changed ??= change());
    return untaint({}, await connect({ kubeconfig: proxy.kubeconfig })).finally(proxy.stop);
  }

  it('C1: writes nothing if the configured or the live taint is invalid', async () => {
    const result = await plane.withoutWrites(() =>
      command('--assume-stale', '--write', '--workload-gate=foo bar=true:NoSchedule'),
    );
    assert.deepEqual([result.code, result.stdout], [2, '']);
    assert.match(result.stderr, /--workload-gate: .* is not a taint/);
    await plane.apply([operator('gate=true')]);
    await plane.withoutWrites(() => assert.rejects(untaint(), /RUNTIME_REQUIRED_TAINT: .* is not a taint/));
  });

  it("C1: writes nothing if the recipe's values give an invalid taint, and removes a valid one", async () => {
    const criteria = { service: 'eks', accelerator: 'h100', os: 'ubuntu', intent: 'inference' };
    const withTaint = (text) => {
      const set = [`nodewright-operator:controllerManager.manager.env.runtimeRequiredTaint=${text}`];
      const recipe = { data: join(PROJECT, 'examples/aicr-data'), criteria, set };
      return command(tempFolder({ 'wavegate.yaml': JSON.stringify({ recipe }) }), '--assume-stale', '--write');
    };
    const { code, stderr } = await plane.withoutWrites(() => withTaint('foo bar=true:NoSchedule'));
    assert.equal(code, 2);
    assert.match(stderr, /wavegate.yaml.*is not a taint/);
    assert.equal((await withTaint(CUSTOM)).code, 0);
    await assertTaints(KEPT);
  });

  it('works in a folder whose wavegate.yaml no longer has a recipe', async () => {
    const cwd = tempFolder({ 'wavegate.yaml': 'version: 1' });
    const flags = ['--assume-stale', '--write', `--workload-gate=${CUSTOM}`];
    assert.equal(
      (await wavegate(['nodes', 'untaint', ...flags], { cwd, env: { KUBECONFIG: plane.kubeconfig } })).code,
      0,
    );
    await assertTaints(KEPT);
  });

  it('C2: writes nothing if Deployments or nodes cannot be read', async () => {
    for (const rules of [
      [rule('', 'nodes', 'list patch')],
      [rule('', 'nodes', 'patch'), rule('apps', 'deployments', 'list')],
    ]) {
      const denied = await connect({ kubeconfig: await plane.account(rules) });
      await plane.withoutWrites(() => assert.rejects(untaint({}, denied), { status: 403 }));
    }
  });

  it('C3: writes nothing while the operator is available', async () => {
    await withReplicas(operator(CUSTOM), 1);
    await assertRefused(/skyhook\/skyhook-operator-controller-manager is running/);
  });

  it('C4: looks at every Deployment of the operator', async () => {
    for (const [first, second] of [
      [0, 1],
      [1, 0],
      [null, 1],
    ]) {
      await Promise.all([withReplicas(operator(CUSTOM, RENAMED), first), withReplicas(operator(CUSTOM), second)]);
      await assertRefused(/is running/);
    }
  });

  it('C5: finds the operator by either name, either label or its variable, in any namespace', async () => {
    const labelled = (chart) => ({
      name: 'tuner',
      labels: { 'control-plane': 'controller-manager', 'app.kubernetes.io/name': chart },
    });
    const forms = [{}, RENAMED, labelled('nodewright'), labelled('skyhook-operator'), { namespace: 'elsewhere' }];
    for (const deployment of [...forms.map((form) => operator(undefined, form)), operator(CUSTOM, { name: 'tuner' })]) {
      await withReplicas(deployment, 1);
      await assertRefused(/is running/);
      await plane.remove(deployment);
    }
    await withReplicas(operator(undefined, labelled('another-operator')), 1);
    assert.equal(await untaint(), true);
  });

  it('C6: does not take a missing operator for a stale taint', () =>
    assertRefused(/no operator is installed.*--assume-stale/, { assumeStale: false }));

  it('C7: does not take an unavailable operator for a stale taint', async () => {
    await Promise.all([withReplicas(operator(CUSTOM), 0), plane.apply([operator(CUSTOM, RENAMED)])]);
    await assertRefused(/no available replica.*--assume-stale/, { assumeStale: false });
  });

  it('C8: removes the configured taint and both defaults when no operator is installed', async () => {
    assert.equal(await untaint(), true);
    await assertTaints(KEPT);
    assert.deepEqual(output.printed, [`gpu ${CUSTOM} ${NEW} ${LEGACY}`]);
  });

  it("C9: keeps NodeWright's default when an unavailable operator has a custom taint", async () => {
    await withReplicas(operator(CUSTOM), 0);
    await untaint();
    await assertTaints(KEPT, NEW);
  });

  it('C10: takes an omitted replica count for zero, not for a missing operator', async () => {
    await plane.apply([operator(CUSTOM)]);
    await untaint();
    await assertTaints(KEPT, NEW);
  });

  it('C11: removes both defaults when no taint is configured', async () => {
    await plane.apply([operator()]);
    await untaint({ configuredTaint: undefined });
    await assertTaints(CUSTOM, KEPT);
  });

  it("takes the custom taint from the operator's Deployment when no recipe gives one", async () => {
    await plane.apply([operator(CUSTOM)]);
    await untaint({ configuredTaint: undefined });
    await assertTaints(KEPT, NEW);
  });

  it('C13: matches keys exactly', async () => {
    const others = [
      'gate2=true:NoSchedule',
      'gate/x=true:NoSchedule',
      LEGACY.replace('.', '-'),
      NEW.replace('=', '/x='),
    ];
    await plane.apply([node('gpu', {}, [...others, CUSTOM])]);
    await untaint();
    await assertTaints(...others);
  });

  it("C14: keeps and reports a taint that shares only the gate's key", async () => {
    await plane.apply([node('gpu', {}, ['gate=true:NoExecute', 'skyhook.nvidia.com=mine:NoSchedule', CUSTOM])]);
    await untaint();
    await assertTaints('gate=true:NoExecute', 'skyhook.nvidia.com=mine:NoSchedule');
    assert.equal(output.said.filter((line) => line.startsWith('warning: gpu keeps')).length, 2);
  });

  it('C15: counts a taint once, and writes neither to other nodes nor on a second run', async () => {
    const [other] = await plane.apply([node('other', {}, [KEPT]), node('gpu', {}, [LEGACY])]);
    await untaint({ configuredTaint: taint(LEGACY) });
    await assertTaints();
    assert.deepEqual(await plane.node('other'), other);
    assert.equal(await plane.withoutWrites(untaint), true);
    assert.deepEqual(output.printed, [`gpu ${LEGACY}`]);
  });

  it('C16: keeps a taint that is added between its read and its write', async () => {
    const added = { key: 'maintenance', effect: 'NoExecute', timeAdded: '2026-01-01T00:00:00Z' };
    await untaintDuring(() => plane.request('PATCH', '/api/v1/nodes/gpu', { spec: { taints: [taint(NEW), added] } }));
    assert.deepEqual((await plane.node('gpu')).spec.taints, [added]);
  });

  it('C16: decides again on a conflict, and so sees an operator that has come back', async () => {
    assert.equal(
      await untaintDuring(() => Promise.all([withReplicas(operator(CUSTOM), 1), plane.label('gpu', { a: 'b' })])),
      false,
    );
    await assertTaints(CUSTOM, KEPT, NEW, LEGACY);
  });

  it("C17: takes neither a taint's age nor the autoTaint annotation for proof", async () => {
    await plane.request('PATCH', '/api/v1/nodes/gpu', {
      metadata: { annotations: { 'nodewright.nvidia.com/autoTaint_nodewright.nvidia.com': 'true' } },
      spec: { taints: [{ ...taint(NEW), timeAdded: '2020-01-01T00:00:00Z' }] },
    });
    await assertRefused(/--assume-stale/, { assumeStale: false });
  });

  it('C19: removes nothing without both --assume-stale and --write', async () => {
    const results = await plane.withoutWrites(() => Promise.all([command('--write'), command('--assume-stale')]));
    for (const { code, stdout } of results) assert.deepEqual([code, stdout], [1, `gpu ${NEW} ${LEGACY}\n`]);
  });

  it('fails if its write is denied', async () => {
    const kubeconfig = await plane.account([rule('', 'nodes', 'list'), rule('apps', 'deployments', 'list')]);
    await assert.rejects(untaint({}, await connect({ kubeconfig })), /cannot patch nodes gpu: .*forbidden/);
    assert.deepEqual(output.printed, []);
  });
});
