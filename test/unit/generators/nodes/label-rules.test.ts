import assert from 'node:assert/strict';
import fc from 'fast-check';
import { driversOf } from '../../../../generators/nodes/driver-owner.js';
import { gpuPolicyOf } from '../../../../generators/nodes/gpu-policy.js';
import { nodeEventMatters, policyEventMatters } from '../../../../generators/nodes/label-events.js';
import { planLabels } from '../../../../generators/nodes/label-plan.js';
import { RevertGuard } from '../../../../generators/nodes/revert-guard.js';
import {
  clusterPolicy,
  DEFAULT_DRIVER,
  driver,
  DRIVER_CRD_MODE,
  GPU,
  gpuCluster,
  key,
  LABELLED,
  MIG_CAPABLE,
  MIG_CONFIG,
  MIG_DISABLED,
  node,
  OWNER,
  PRESENT,
  WORKLOAD,
} from '../../../support/node-objects.js';

describe('the label plan', () => {
  it('L3: follows the oldest ClusterPolicy, and then the lowest name', () => {
    const created = (name, day) =>
      clusterPolicy(
        { sandboxWorkloads: { defaultWorkload: name } },
        { name, creationTimestamp: `2026-01-0${day}T00:00:00Z` },
      );
    assert.equal(gpuPolicyOf([created('a', 2), created('c', 1), created('b', 1)], [])?.defaultWorkload, 'b');
  });

  it('O7: changes no owner if the default driver has a selector', () => {
    const policy = gpuPolicyOf([clusterPolicy(DRIVER_CRD_MODE)], [])!;
    const drivers = driversOf([driver('a', { default: true, nodeSelector: { pool: 'a' } })]);
    const { changes, faults } = planLabels({ nodes: [node('gpu', { ...LABELLED, pool: 'a' })], policy, drivers });
    assert.deepEqual(changes, []);
    assert.match(faults[0].message, /default NVIDIADriver a has a nodeSelector/);
  });

  it('is empty once it has been applied, and touches only its own labels', () => {
    const operands = ['operands', 'driver', 'dra-driver', 'mig-manager', 'vgpu-manager', 'unknown'].map(key);
    const keys = [
      ...Object.keys({ ...GPU, ...MIG_CAPABLE }),
      PRESENT,
      OWNER,
      MIG_CONFIG,
      WORKLOAD,
      'pool',
      ...operands,
    ];
    const values = fc.constantFrom('true', 'true', 'false', '', 'vm-vgpu', 'vm-passthrough');
    const labelSets = fc.record(Object.fromEntries(keys.map((name) => [name, values])), { requiredKeys: [] });
    const specs = fc.subarray([MIG_DISABLED, DRIVER_CRD_MODE, { sandboxWorkloads: { enabled: true, mode: 'kata' } }]);
    const policies = fc.oneof(
      specs.map((parts) => gpuPolicyOf([clusterPolicy(Object.assign({}, ...parts))], [])!),
      fc.constant(gpuPolicyOf([], [gpuCluster()])!),
    );
    const drivers = driversOf([driver('deployed', { nodeSelector: { [key('driver')]: 'true' } })]);
    fc.assert(
      fc.property(labelSets, policies, (labels, policy) => {
        const plan = (given) => planLabels({ nodes: [node('gpu', given)], policy, drivers }).changes;
        const changes = plan(labels)[0]?.labels ?? {};
        for (const name of Object.keys(changes)) {
          assert.match(
            name,
            /^nvidia.com\/(gpu.present|mig.config|gpu-operator.driver.owner|gpu.deploy.(?!operands|unknown).*)$/,
          );
        }
        const after = Object.entries({ ...labels, ...changes }).filter(([, value]) => value !== null);
        assert.deepEqual(plan(Object.fromEntries(after)), []);
      }),
      { numRuns: 2000, seed: 1 },
    );
  });

  it('holds a label back only while it was written five times in ten minutes', () => {
    const guard = new RevertGuard();
    const change = { node: node('gpu'), labels: { [OWNER]: 'a' } };
    for (const minute of [0, 1, 2, 3, 4]) {
      assert.equal(guard.contestedLabel(change, minute * 60_000), undefined);
      guard.record(change, minute * 60_000);
    }
    assert.equal(guard.contestedLabel(change, 9 * 60_000), OWNER);
    assert.equal(guard.contestedLabel({ ...change, labels: { [OWNER]: 'b' } }, 9 * 60_000), undefined);
    assert.equal(guard.contestedLabel(change, 10 * 60_000), undefined);
  });
});

describe('what starts a labelling pass', () => {
  const drivers = driversOf([
    DEFAULT_DRIVER,
    driver('a', { nodeSelector: { pool: 'a' } }),
    driver('b', { nodeSelector: { zone: 'b' } }),
  ]);
  const OWNED = { ...LABELLED, pool: 'a', [OWNER]: 'a' };
  const wakes = (edits, before: object = OWNED, context = {}) => {
    const after = Object.fromEntries(Object.entries({ ...before, ...edits }).filter(([, value]) => value !== null));
    return nodeEventMatters(node('gpu', after), node('gpu', before), { drivers, ...context });
  };

  it('E1: a new node, if it has a GPU', () => {
    assert.ok(nodeEventMatters(node('gpu', GPU), undefined, { drivers }));
    assert.ok(!nodeEventMatters(node('cpu'), undefined, { drivers }));
  });

  it('E2: not a deleted node', () => assert.ok(!nodeEventMatters(undefined, node('gpu', OWNED), { drivers })));

  it('E3: any update to a node whose presence label is wrong', () => {
    assert.ok(wakes(GPU, {}));
    assert.ok(wakes({}, GPU));
    assert.ok(wakes({}, { [PRESENT]: 'true' }));
  });

  it('E4: a change of presence, owner or OSTree version', () => {
    assert.ok(wakes({ [PRESENT]: null }, { [PRESENT]: 'false' }));
    assert.ok(wakes({ [OWNER]: 'b' }));
    assert.ok(wakes({ 'feature.node.kubernetes.io/system-os_release.OSTREE_VERSION': '9' }));
  });

  it('E5: operands turned off or on again', () => {
    assert.ok(wakes({ [key('operands')]: 'false' }));
    assert.ok(wakes({ [key('operands')]: null }, { ...OWNED, [key('operands')]: 'false' }));
    assert.ok(!wakes({ [key('operands')]: 'true' }));
  });

  it('E6: a change of the resolved workload', () => {
    assert.ok(wakes({ [WORKLOAD]: 'vm-vgpu' }));
    assert.ok(!wakes({ [WORKLOAD]: 'container' }));
    assert.ok(!wakes({ [WORKLOAD]: 'invalid' }));
    assert.ok(wakes({ [WORKLOAD]: 'container' }, OWNED, { defaultWorkload: 'vm-vgpu' }));
  });

  it('E7: a change of MIG capability', () => {
    assert.ok(wakes(MIG_CAPABLE));
    assert.ok(!wakes({ 'nvidia.com/gpu.product': 'NVIDIA-L40' }));
  });

  it("E8: a change to a key of the owner's selector", () => assert.ok(wakes({ pool: 'other' })));

  it("E9: a change to a key of any driver's selector on a GPU node, or to any label if drivers cannot be read", () => {
    assert.ok(wakes({ zone: 'b' }));
    assert.ok(!wakes({ zone: 'b' }, {}));
    assert.ok(wakes({ team: 'x' }, OWNED, { drivers: undefined }));
  });

  it('E10: no other change', () => {
    for (const edits of [{}, { team: 'x' }, { [key('dcgm')]: null }, { [key('dcgm')]: 'false' }])
      assert.ok(!wakes(edits));
  });

  it('E11: a policy or driver that is created, deleted or given a new generation', () => {
    const at = (generation, more = {}) => clusterPolicy({}, { uid: 'first', generation, ...more });
    assert.ok(policyEventMatters(at(1), undefined));
    assert.ok(policyEventMatters(undefined, at(1)));
    assert.ok(policyEventMatters(at(2), at(1)));
    assert.ok(policyEventMatters(at(1, { uid: 'second' }), at(1)));
    assert.ok(!policyEventMatters(at(1, { resourceVersion: '9' }), at(1)));
  });
});
