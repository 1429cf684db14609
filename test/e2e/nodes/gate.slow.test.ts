import assert from 'node:assert/strict';
import { gateArguments, gateRules } from '../../../generators/nodes/gate-plan.js';
import { connect } from '../../../plugin/cluster/client.js';
import { checkGate, waitForGate } from '../../../plugin/nodes/gate.js';
import { answer, startProxy } from '../../support/proxy.js';
import { eventually, PROJECT, startWavegate, tempFolder, wavegate } from '../../support/cli.js';
import { CUSTOM, LEGACY, NEW, node, operator, taint, tuning } from '../../support/node-objects.js';
import { DISCOVERY, emptyPlane, recorder, rule } from './plane.js';

const PLAN = { operatorNamespace: 'skyhook', operatorVersion: 'v0.18.0', tunings: ['tuning'], runtimeRequired: true };
const COMPLETE = { status: 'complete', observedGeneration: 1, completeNodes: '1/1', nodeStatus: { gpu: 'complete' } };
const RENAMED = { name: 'nodewright-controller-manager' };
const READS = {
  tunings: rule('nodewright.nvidia.com', 'nodewrights', 'list'),
  skyhooks: rule('skyhook.nvidia.com', 'skyhooks', 'list'),
  nodes: rule('', 'nodes', 'list'),
  deployments: rule('apps', 'deployments', 'list'),
};

describe('the gate', () => {
  let plane;
  beforeEach(async () => (plane = await emptyPlane()));

  const check = (plan = {}, cluster = plane.cluster) => checkGate(cluster, { ...PLAN, ...plan });
  const complete = (kind = 'NodeWright', name?, spec?) => plane.applyWithStatus(tuning(kind, name, spec), COMPLETE);
  const as = async (...rules) => connect({ kubeconfig: await plane.account(rules) });
  const deniedOnly = (denied) => as(DISCOVERY, ...Object.values(READS).filter((read) => read !== denied));

  async function assertGate(state, reason, plan = {}) {
    const result = await check(plan);
    assert.equal(result.state, state, result.reasons.join('\n'));
    assert.match(result.reasons.join('\n'), reason);
    return result.warnings.join('\n');
  }

  describe('chooses its API', () => {
    beforeEach(() => Promise.all([complete('NodeWright'), complete('Skyhook')]));
    const unserve = (...kinds) => Promise.all(kinds.map((kind) => plane.serve(kind, false)));

    it('A1: reads NodeWrights for a pin of 0.18 or later', async () => {
      for (const operatorVersion of ['v0.18.0', '0.18', '0.100.1', 'v1.0.0']) {
        assert.equal(await assertGate('open', /^NodeWright tuning/, { operatorVersion }), '');
      }
      await unserve('Skyhook');
      await assertGate('open', /^NodeWright tuning/);
    });

    it('A2: reads NodeWrights wherever they are served, and warns of an old pin', async () => {
      assert.match(await assertGate('open', /^NodeWright/, { operatorVersion: 'v0.9.0' }), /rollback/);
      assert.equal(await assertGate('open', /^NodeWright/, { operatorVersion: 'latest' }), '');
    });

    it('A3: reads Skyhooks for an old pin', async () => {
      await unserve('NodeWright');
      assert.equal(await assertGate('open', /^Skyhook tuning/, { operatorVersion: 'v0.17.1' }), '');
    });

    it('A4: reads Skyhooks without a usable pin, and warns', async () => {
      await unserve('NodeWright');
      for (const operatorVersion of [undefined, 'latest']) {
        assert.match(await assertGate('open', /^Skyhook/, { operatorVersion }), /no usable version pin/);
      }
    });

    it('A5: fails for a new pin with only Skyhooks served, though one is complete', async () => {
      await unserve('NodeWright');
      for (const operatorVersion of ['v0.18.0', '0.18.0-rc.1']) {
        await assert.rejects(check({ operatorVersion }), /does not serve nodewright.nvidia.com/);
      }
    });

    it('A6: is skipped, not open, for an old pin with neither served', async () => {
      await unserve('NodeWright', 'Skyhook');
      for (const operatorVersion of ['v0.14.0', undefined]) await assertGate('skipped', /neither/, { operatorVersion });
    });

    it('A7: fails for a new pin with neither served', async () => {
      await unserve('NodeWright', 'Skyhook');
      await assert.rejects(check(), /does not serve nodewright.nvidia.com/);
    });

    const discovering = (group) => as({ ...DISCOVERY, nonResourceURLs: [`/apis/${group}/*`] }, ...Object.values(READS));

    it('A8: fails, with no fallback, if NodeWrights cannot be discovered', async () => {
      const denied = await discovering('skyhook.nvidia.com');
      await assert.rejects(check({ operatorVersion: 'v0.14.0' }, denied), {
        status: 403,
        message: /discover nodewright/,
      });
    });

    it('A9: fails if Skyhooks cannot be discovered', async () => {
      await unserve('NodeWright');
      const denied = await discovering('nodewright.nvidia.com');
      await assert.rejects(check({ operatorVersion: 'v0.14.0' }, denied), { status: 403, message: /discover skyhook/ });
    });

    it('A10: fails for a new pin with only Skyhooks served, though values suppress every tuning', async () => {
      await unserve('NodeWright');
      await assert.rejects(check({ tunings: [] }), /does not serve nodewright.nvidia.com/);
    });

    it('A11: is skipped once discovery has passed, if values suppress every tuning', () =>
      assertGate('skipped', /no tuning is expected/, { tunings: [] }));

    it('A12: fails on a discovery error, though values suppress every tuning', async () =>
      assert.rejects(check({ tunings: [] }, await as()), { status: 403 }));
  });

  describe('finds its taints', () => {
    const OTHER = 'other=true:NoSchedule';
    beforeEach(() => Promise.all([complete(), plane.apply([node('gpu', {}, [CUSTOM, OTHER, NEW, LEGACY])])]));

    async function assertHeldBy(operators, taints, plan = {}) {
      await plane.apply(operators);
      const { reasons, warnings } = await check(plan);
      assert.deepEqual(
        reasons.map((reason) => reason.split(' ')[1]),
        taints,
      );
      return warnings.join('\n');
    }

    it("G1: a custom taint and Skyhook's", () => assertHeldBy([operator(CUSTOM)], [CUSTOM, LEGACY]));
    it("G2: NodeWright's taint and Skyhook's", () => assertHeldBy([operator(NEW)], [NEW, LEGACY]));
    it("G3: Skyhook's taint, once", () => assertHeldBy([operator(LEGACY)], [LEGACY]));
    it('G4: both defaults if the variable is absent or empty', async () => {
      await assertHeldBy([operator()], [NEW, LEGACY]);
      await assertHeldBy([operator('')], [NEW, LEGACY]);
    });
    it("G5: both defaults without a Deployment in the operator's namespace", () =>
      assertHeldBy([operator(CUSTOM, { namespace: 'elsewhere' })], [NEW, LEGACY]));
    it('G6: the custom taint of a Deployment under the other name', () =>
      assertHeldBy([operator(CUSTOM, RENAMED)], [CUSTOM, LEGACY]));
    it('the custom taint of a Deployment under a name of its own', () =>
      assertHeldBy([operator(CUSTOM, { name: 'tuner' })], [CUSTOM, LEGACY]));

    it('G7: fails if Deployments cannot be read', async () =>
      assert.rejects(check({}, await deniedOnly(READS.deployments)), { status: 403, message: /list deployments/ }));

    it('G8: fails if the variable is not a taint', async () => {
      await plane.apply([operator('foo bar=true:NoSchedule')]);
      await assert.rejects(
        check(),
        /Deployment skyhook\/skyhook-operator-controller-manager: RUNTIME_REQUIRED_TAINT: .* not a taint/,
      );
    });

    it('G9: fails on valueFrom, and on Deployments that disagree', async () => {
      await plane.apply([operator({ valueFrom: { configMapKeyRef: { name: 'settings', key: 'taint' } } })]);
      await assert.rejects(check(), /valueFrom/);
      await assertHeldBy([operator(CUSTOM), operator(CUSTOM, RENAMED)], [CUSTOM, LEGACY]);
      await plane.apply([operator(OTHER, RENAMED)]);
      await assert.rejects(check(), /disagree/);
    });

    it('G12: the rendered and the live taint where they differ, with a warning', async () => {
      const plan = { configuredTaint: taint(OTHER) };
      assert.match(
        await assertHeldBy([operator(CUSTOM)], [OTHER, CUSTOM, LEGACY], plan),
        /recipe sets the taint other.*has gate/,
      );
      assert.equal(await assertHeldBy([operator(OTHER)], [OTHER, LEGACY], plan), '');
    });

    it("says that an operator before 0.18 with a custom taint never removes Skyhook's", async () => {
      await plane.apply([operator(CUSTOM)]);
      const { reasons } = await check({ operatorVersion: 'v0.17.1' });
      assert.equal(reasons[0], `taint ${CUSTOM} is on gpu`);
      assert.match(
        reasons[1],
        /skyhook.* on gpu: this operator removes only gate=true:NoSchedule, so nothing will remove it/,
      );
      assert.equal((await check()).reasons[1], `taint ${LEGACY} is on gpu`);
    });
  });

  describe('judges readiness', () => {
    beforeEach(() => plane.apply([operator(NEW), node('gpu', { pool: 'gpu' })]));
    const taintNode = (...taints) => plane.apply([node('gpu', { pool: 'gpu' }, taints)]);

    it('R1: opens when every tuning is complete and no node has a gate taint', async () => {
      await complete();
      await assertGate('closed', /^NodeWright no-op does not exist$/, { tunings: ['tuning', 'no-op'] });
      await complete('NodeWright', 'no-op');
      assert.equal(await assertGate('open', /no-op is complete/, { tunings: ['tuning', 'no-op'] }), '');
    });

    it("R2: opens on a Skyhook's complete mirror", async () => {
      await Promise.all([plane.apply([tuning('Skyhook')]), complete()]);
      await assertGate('open', /NodeWright tuning is complete/);
    });

    it('R3: ignores a complete Skyhook whose NodeWright is in progress', async () => {
      await complete('Skyhook');
      const status = { status: 'in_progress', completeNodes: '1/2', nodeStatus: { a: 'complete', b: 'erroring' } };
      await plane.applyWithStatus(tuning('NodeWright'), status);
      await assertGate('closed', /^NodeWright tuning is in_progress \(1\/2 nodes complete; b erroring\)$/);
    });

    it('R4: names a tuning that is missing, without status, in another state or terminating', async () => {
      const object = tuning('NodeWright');
      await assertGate('closed', /tuning does not exist/);
      await plane.apply([object]);
      await assertGate('closed', /tuning has no status/);
      for (const status of ['erroring', 'blocked', 'waiting', 'paused', 'disabled', 'unknown']) {
        await plane.applyWithStatus(object, { status });
        await assertGate('closed', new RegExp(`tuning is ${status}`));
      }
      await plane.applyWithStatus(
        { ...object, metadata: { name: 'tuning', finalizers: ['example.com/hold'] } },
        COMPLETE,
      );
      await plane.remove(object);
      await assertGate('closed', /tuning is being deleted/).finally(() => plane.apply([object]));
    });

    it('R5: ignores an unrelated tuning', async () => {
      await complete('NodeWright', 'unrelated');
      await assertGate('closed', /tuning does not exist/);
    });

    it('R6: names a node that still has a gate taint, unless no tuning has runtimeRequired', async () => {
      await Promise.all([complete(), taintNode(NEW)]);
      await assertGate('closed', new RegExp(`^taint ${NEW} is on gpu$`));
      await assertGate('open', /^NodeWright tuning is complete$/, { runtimeRequired: false });
    });

    it('R7: ignores a taint with another value or effect', async () => {
      await Promise.all([
        complete(),
        taintNode('nodewright.nvidia.com=x:NoSchedule', NEW.replace('NoSchedule', 'NoExecute')),
      ]);
      await assertGate('open', /no node has/);
    });

    it("R8: ignores a taint whose key only begins like the gate's", async () => {
      await Promise.all([complete(), taintNode(LEGACY.replace('=', '/x='), NEW.replace('=', '.other='))]);
      await assertGate('open', /no node has/);
    });

    it('R9: fails if nodes or tunings cannot be listed', async () => {
      await complete();
      await assert.rejects(check({}, await deniedOnly(READS.nodes)), { status: 403, message: /list nodes/ });
      await assert.rejects(check({}, await deniedOnly(READS.tunings)), { status: 403, message: /list nodewrights/ });
    });

    it('R10: does not trust the status of an earlier generation', async () => {
      await complete();
      await plane.apply([tuning('NodeWright', 'tuning', { serial: true })]);
      await assertGate('closed', /at generation 2, but its status is of generation 1/);
    });

    it('R11: opens with a warning when a tuning is complete on no node', async () => {
      await plane.applyWithStatus(tuning('NodeWright'), { status: 'complete', completeNodes: '0/0' });
      assert.match(await assertGate('open', /complete/), /complete on no node/);
    });

    it('R12: explains that nothing will untaint a node that no tuning selects', async () => {
      const pools = (operator) => ({
        nodeSelectors: { matchExpressions: [{ key: 'pool', operator, values: ['gpu'] }] },
      });
      await Promise.all([complete('NodeWright', 'tuning', pools('NotIn')), taintNode(NEW)]);
      await complete('NodeWright', 'optional', { runtimeRequired: false });
      await assertGate(
        'closed',
        /on gpu: no tuning with runtimeRequired selects such a node, so nothing will remove it/,
      );
      await complete('NodeWright', 'another', pools('In'));
      await assertGate('closed', /on gpu$/);
    });
  });

  describe('waits', () => {
    const wait = (cluster, output) =>
      waitForGate(cluster, PLAN, { intervalSeconds: 0.01, signal: new AbortController().signal, say: output.say });

    it('through an outage, which it reports once', async () => {
      await complete();
      const proxy = await startProxy(plane.kubeconfig);
      proxy.intercept = (_, response) => proxy.requests.length <= 5 && answer(response, 503);
      const output = recorder();
      const result = await wait(await connect({ kubeconfig: proxy.kubeconfig }), output).finally(proxy.stop);
      assert.equal(result.state, 'open');
      assert.deepEqual(output.said, [
        'waiting: cannot discover nodewright.nvidia.com/v1alpha1: the proxy answered 503 (HTTP 503)',
      ]);
    });

    it('but not through a lasting denial', async () =>
      assert.rejects(wait(await as(DISCOVERY), recorder()), { status: 403 }));

    it("as the Job does: with the plan's arguments, and no more than its rules", async () => {
      const plan = { ...PLAN, configuredTaint: taint(CUSTOM) };
      const rules = gateRules(plan);
      const KUBECONFIG = await plane.account([DISCOVERY, ...rules.cluster], rules.operatorNamespace);
      await plane.apply([operator(CUSTOM), node('gpu', {}, [CUSTOM])]);
      const job = startWavegate([...gateArguments(plan), '--interval=0.05'], { env: { KUBECONFIG } });
      const hasSaid = (text) =>
        eventually(
          () => `${text} in ${job.output.stderr}`,
          () => job.output.stderr.includes(text),
        );
      try {
        await hasSaid('tuning does not exist');
        await complete();
        await hasSaid(`waiting: taint ${CUSTOM} is on gpu`);
        assert.equal(job.output.stdout, '');
        await plane.request('PATCH', '/api/v1/nodes/gpu', { spec: { taints: null } });
        const { code, stdout } = await job.ended;
        assert.deepEqual(
          [code, stdout],
          [0, `open: NodeWright tuning is complete\nopen: no node has ${CUSTOM} or ${LEGACY}\n`],
        );
      } finally {
        job.child.kill();
      }
    });

    it('until its timeout, and then exits 1', async () => {
      const { code, stdout } = await wavegate([...gateArguments(PLAN), '--timeout=0.1'], {
        env: { KUBECONFIG: plane.kubeconfig },
      });
      assert.deepEqual([code, stdout], [1, 'closed: NodeWright tuning does not exist\n']);
    });
  });

  it("checks a recipe's gate, given its folder", async () => {
    await Promise.all([complete(), plane.apply([node('gpu', {}, [CUSTOM])])]);
    const { code, stdout } = await wavegate(['gate', 'examples/gpu-stack', `--workload-gate=${CUSTOM}`], {
      cwd: PROJECT,
      env: { KUBECONFIG: plane.kubeconfig },
    });
    assert.deepEqual(
      [code, stdout],
      [1, `closed: taint ${CUSTOM} is on gpu: no operator Deployment was found to remove it\n`],
    );
  });

  it('is an error, not a skipped gate, in a folder without a recipe', async () => {
    const { code, stdout, stderr } = await wavegate(['gate'], { cwd: tempFolder({ 'wavegate.yaml': 'version: 1' }) });
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, /names no recipe/);
  });

  it('refuses flags that describe half a gate', async () => {
    const { code, stdout, stderr } = await wavegate(['gate', '--operator-namespace=skyhook']);
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, /--operator-namespace and --tuning/);
  });
});
