import assert from 'node:assert/strict';
import { connect } from '../../../plugin/cluster/client.js';
import { labelNodes } from '../../../plugin/nodes/label.js';
import { startProxy } from '../../support/proxy.js';
import { wavegate } from '../../support/cli.js';
import {
  clusterPolicy,
  CONTAINER_OPERANDS,
  DEFAULT_DRIVER,
  deploy,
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
} from '../../support/node-objects.js';
import { DISCOVERY, emptyPlane, recorder, rule } from './plane.js';

const MARKED = { [PRESENT]: 'true' };
const INSTALLED = { ...MARKED, ...deploy(CONTAINER_OPERANDS) };
const PASSTHROUGH = 'sandbox-validator vfio-manager kata-manager cc-manager client';
const VGPU = 'sandbox-device-plugin vgpu-manager vgpu-device-manager sandbox-validator cc-manager client';
const DRA = 'driver dra-driver dra-validator dcgm-dra dcgm-exporter-dra';
const MANAGER = key('mig-manager');
const sandbox = (more = {}) => ({ sandboxWorkloads: { enabled: true, ...more } });

describe('nodes label', () => {
  let plane, output;
  beforeEach(async () => {
    plane = await emptyPlane();
    output = recorder();
  });

  const label = (cluster = plane.cluster) => labelNodes(cluster, { write: true }, output);
  const labelsOf = async (name) => (await plane.node(name)).metadata.labels ?? {};

  /** Each case is a node's labels, and the changes that they must get: null deletes, and `{}` means no write. */
  async function assertChanges(objects, cases, run = label) {
    await plane.request('DELETE', '/api/v1/nodes');
    await plane.apply(objects);
    const created = await plane.apply(cases.map(([labels], index) => node(`node-${index}`, labels)));
    await run();
    for (const [index, [labels, changes]] of cases.entries()) {
      const expected = Object.entries({ ...labels, ...changes }).filter(([, value]) => value !== null);
      assert.deepEqual(await labelsOf(`node-${index}`), Object.fromEntries(expected), `case ${index}`);
      if (Object.keys(changes).length === 0) assert.deepEqual(await plane.node(`node-${index}`), created[index]);
    }
  }
  const under = (spec, ...cases) => assertChanges([clusterPolicy(spec)], cases);

  describe('detects GPUs and chooses operands', () => {
    it('L1: does nothing, not even cleanup, without a policy or its CRD', async () => {
      await assertChanges(
        [],
        [
          [GPU, {}],
          [INSTALLED, {}],
        ],
      );
      await Promise.all([plane.serve('ClusterPolicy', false), plane.serve('GPUCluster', false)]);
      assert.equal(await plane.withoutWrites(label), true);
    });

    it('L2: fails with both a ClusterPolicy and a GPUCluster', () =>
      assertChanges([clusterPolicy(), gpuCluster()], [[GPU, {}]], () => assert.rejects(label(), /delete one of them/)));

    it('L4: knows a GPU by any of three labels, if it is exactly "true"', () => {
      const pci = (id, value = 'true') => ({ [`feature.node.kubernetes.io/pci-${id}.present`]: value });
      return under(
        {},
        ...['10de', '0302_10de', '0300_10de'].map((id) => [pci(id), INSTALLED]),
        [pci('10de', 'True'), {}],
        [pci('15b3'), {}],
      );
    });

    it('L5: marks a GPU node present, even over a manual "false"', () =>
      under({}, [{ ...LABELLED, [PRESENT]: 'false' }, MARKED]));

    it('L6: marks a node that lost its GPU "false"', () => under({}, [MARKED, { [PRESENT]: 'false' }]));

    it('L7: leaves any other presence label on a node without a GPU', () =>
      under({}, [{}, {}], [{ [PRESENT]: 'false' }, {}], [{ [PRESENT]: 'maybe' }, {}]));

    it('L8: deletes every known deploy label, and nothing else, from a node without a GPU', () => {
      const known = `${CONTAINER_OPERANDS} ${PASSTHROUGH} ${VGPU} ${DRA} kata-sandbox-device-plugin mig-manager`;
      return under({}, [
        { ...deploy(`${known} operands unknown`, 'false'), [MIG_CONFIG]: 'all-1g' },
        deploy(known, null),
      ]);
    });

    it('L9: deletes every known deploy label when operands are off', () =>
      under(
        {},
        [
          { ...LABELLED, ...deploy('operands dcgm mig-manager', 'false'), [OWNER]: 'a' },
          deploy(`${CONTAINER_OPERANDS} mig-manager`, null),
        ],
        [{ ...LABELLED, ...deploy('operands', 'False') }, {}],
      ));

    it('L10: ignores the workload label without sandboxes', () =>
      under({}, [{ ...GPU, [WORKLOAD]: 'vm-vgpu' }, INSTALLED]));

    it('L11: follows the workload label with sandboxes', async () => {
      const running = (workload, operands) => [
        { ...GPU, [WORKLOAD]: workload },
        { ...MARKED, ...deploy(operands) },
      ];
      await under(
        sandbox({ defaultWorkload: 'vm-vgpu' }),
        running('container', CONTAINER_OPERANDS),
        running('vm-passthrough', `sandbox-device-plugin ${PASSTHROUGH}`),
      );
      await under(
        sandbox({ mode: 'kata' }),
        running('vm-passthrough', `kata-sandbox-device-plugin ${PASSTHROUGH}`),
        running('vm-vgpu', VGPU),
      );
    });

    it('L12: falls back to the default workload, and then to containers', async () => {
      const cases = (changes) => [GPU, { ...GPU, [WORKLOAD]: 'invalid' }].map((labels) => [labels, changes]);
      await under(sandbox({ defaultWorkload: 'vm-vgpu' }), ...cases({ ...MARKED, ...deploy(VGPU) }));
      await under(sandbox(), ...cases(INSTALLED));
    });

    it('L13: sets an absent or empty deploy label, even for a disabled operand', () =>
      under({ driver: { enabled: false } }, [{ ...GPU, ...deploy('dcgm', '') }, INSTALLED]));

    it("L14: keeps an opt-out and the driver manager's pause", () =>
      under({}, [
        { ...LABELLED, ...deploy('dcgm', 'false'), ...deploy('device-plugin', 'paused-for-driver-upgrade') },
        {},
      ]));

    it('L15: deletes the labels of other workloads, but not the MIG manager under containers', () =>
      under(
        sandbox(),
        [{ ...LABELLED, ...deploy('vfio-manager mig-manager') }, deploy('vfio-manager', null)],
        [
          { ...GPU, ...MARKED, [WORKLOAD]: 'vm-vgpu', ...deploy(`${VGPU} dcgm mig-manager`) },
          deploy('dcgm mig-manager', null),
        ],
      ));

    it('L16: keeps the DRA driver if claims cannot be looked up', async () => {
      const kubeconfig = await plane.account([
        DISCOVERY,
        rule('', 'nodes', 'list patch'),
        rule('nvidia.com', '*', 'list'),
      ]);
      const cases = [[{ ...LABELLED, ...deploy('dra-driver dra-validator') }, deploy('dra-validator', null)]];
      await assertChanges([clusterPolicy()], cases, async () =>
        assert.equal(await label(await connect({ kubeconfig })), false),
      );
      assert.match(output.said[0], /DRA driver stays on node-0: cannot list resourceclaims/);
    });

    it('L17: gives a GPUCluster the DRA operands, whatever the operands and MIG labels say', () => {
      const labels = {
        ...GPU,
        ...MIG_CAPABLE,
        ...deploy('dcgm mig-manager vgpu-manager'),
        ...deploy('operands', 'false'),
      };
      return assertChanges(
        [gpuCluster()],
        [[labels, { ...MARKED, ...deploy(DRA), ...deploy('dcgm mig-manager', null) }]],
      );
    });
  });

  describe('handles MIG', () => {
    const CAPABLE = { ...LABELLED, ...MIG_CAPABLE };
    const product = (name) => ({ ...LABELLED, 'nvidia.com/gpu.product': name });

    it('M1: a vGPU guest is not capable', () =>
      under(MIG_DISABLED, [{ ...CAPABLE, 'nvidia.com/vgpu.host-driver-version': '580' }, {}]));

    it('M2: the capability label beats the product', () =>
      under(
        {},
        [{ ...product('L40'), ...MIG_CAPABLE }, { [MANAGER]: 'true' }],
        [{ ...product('H100'), 'nvidia.com/mig.capable': '' }, {}],
      ));

    it('M3: otherwise the product decides', () =>
      under(
        {},
        ...['NVIDIA-H100-80GB', 'a100', 'RTX-A3000'].map((name) => [product(name), { [MANAGER]: 'true' }]),
        ...['NVIDIA-H200', 'NVIDIA-GB200'].map((name) => [product(name), {}]),
      ));

    it('M4: adds the manager only if its label is absent, even when it is disabled', () =>
      under({ migManager: { enabled: false } }, [CAPABLE, { [MANAGER]: 'true' }], [{ ...CAPABLE, [MANAGER]: '' }, {}]));

    it('M5: keeps the manager on a node that is no longer capable', () =>
      under({}, [{ ...LABELLED, [MANAGER]: 'true' }, {}]));

    it('M6: sets the default configuration, even with operands off, if the policy has one', async () => {
      const off = { ...GPU, ...MARKED, ...MIG_CAPABLE, ...deploy('operands', 'false') };
      const disabled = { [MIG_CONFIG]: 'all-disabled' };
      await under(MIG_DISABLED, [off, disabled], [{ ...off, [MIG_CONFIG]: '' }, disabled], [MIG_CAPABLE, {}]);
      for (const migManager of [
        { enabled: true },
        { config: { default: '' } },
        { ...MIG_DISABLED.migManager, enabled: false },
      ]) {
        await under({ migManager }, [off, {}]);
      }
    });

    it('M7: never changes a configuration', () =>
      under(MIG_DISABLED, [{ ...CAPABLE, [MANAGER]: 'true', [MIG_CONFIG]: 'all-1g.10gb' }, {}]));
  });

  describe('assigns driver owners', () => {
    const POOL_A = driver('a', { nodeSelector: { pool: 'a', zone: 'z' } });
    const IN_A = { ...LABELLED, pool: 'a', zone: 'z' };
    const owners = (drivers, cases, run?) => assertChanges([clusterPolicy(DRIVER_CRD_MODE), ...drivers], cases, run);
    const assertRefused = (drivers, reason) =>
      owners(
        drivers,
        [
          [{ ...IN_A, [OWNER]: 'earlier' }, {}],
          [GPU, INSTALLED],
        ],
        () => assert.rejects(label(), reason),
      );

    it('O1: the one driver whose whole selector matches', () =>
      owners(
        [POOL_A],
        [
          [IN_A, { [OWNER]: 'a' }],
          [{ ...LABELLED, pool: 'a' }, {}],
        ],
      ));
    it('O2: else the driver with spec.default, whatever its name', () =>
      owners(
        [POOL_A, driver('fallback', { default: true })],
        [
          [LABELLED, { [OWNER]: 'fallback' }],
          [{}, {}],
        ],
      ));
    it('O3: else none', () =>
      owners(
        [driver('default', { nodeSelector: { pool: 'a' } })],
        [[{ ...LABELLED, [OWNER]: 'default' }, { [OWNER]: null }]],
      ));
    it('O4: a driver without a selector matches every GPU node', () =>
      owners([DEFAULT_DRIVER, driver('all')], [[LABELLED, { [OWNER]: 'all' }]]));
    it('O5: no owner changes if two drivers match one node, but other labels do', () =>
      assertRefused(
        [DEFAULT_DRIVER, POOL_A, driver('b', { nodeSelector: { zone: 'z' } })],
        /a and b each select node-0/,
      ));
    it('O6: nor with two defaults', () =>
      assertRefused([DEFAULT_DRIVER, driver('b', { default: true })], /each have spec.default/));
    it('O8: nor if a selector uses the owner label', () =>
      assertRefused([DEFAULT_DRIVER, driver('b', { nodeSelector: { [OWNER]: 'b' } })], /b selects on nvidia/));

    it('O9: a driver that is being deleted hands its nodes on', async () => {
      await plane.apply([{ ...POOL_A, metadata: { name: 'a', finalizers: ['example.com/hold'] } }]);
      await plane.remove(POOL_A);
      await owners([DEFAULT_DRIVER], [[{ ...IN_A, [OWNER]: 'a' }, { [OWNER]: 'default' }]]).finally(() =>
        plane.apply([POOL_A]),
      );
    });

    it('O10: an edited owner is restored', () =>
      owners([POOL_A], [[{ ...IN_A, [OWNER]: 'edited' }, { [OWNER]: 'a' }]]));

    it('O11: the owner stays when the GPU or the CRD mode is gone', async () => {
      await owners([DEFAULT_DRIVER], [[{ ...MARKED, [OWNER]: 'earlier' }, { [PRESENT]: 'false' }]]);
      await under({}, [{ ...LABELLED, [OWNER]: 'earlier' }, {}]);
    });

    it('does not take a missing NVIDIADriver API for an absence of drivers', async () => {
      await plane.serve('NVIDIADriver', false);
      await owners([], [[{ ...LABELLED, [OWNER]: 'a' }, {}]], () => assert.rejects(label(), { status: 404 }));
    });
  });

  describe('runs beside the GPU Operator', () => {
    it('X1: only reports without --write, and writes nothing if the policy cannot be read', async () => {
      await plane.apply([clusterPolicy(), node('gpu', { ...LABELLED, [PRESENT]: '', ...deploy('vfio-manager') })]);
      const command = (KUBECONFIG, ...flags) => wavegate(['nodes', 'label', ...flags], { env: { KUBECONFIG } });
      const blind = await plane.account([DISCOVERY, rule('', 'nodes', 'list patch')]);
      const [report, denied] = await plane.withoutWrites(() =>
        Promise.all([command(plane.kubeconfig), command(blind, '--write')]),
      );
      assert.deepEqual([report.code, report.stdout], [1, `gpu ${PRESENT}=true ${key('vfio-manager')}-\n`]);
      assert.deepEqual([denied.code, denied.stdout], [2, '']);
      assert.match(denied.stderr, /cannot list clusterpolicies/);
    });

    it('X2: two writers with the same live inputs converge, and write a node once', async () => {
      const cases = [1, 2, 3].map(() => [GPU, { ...INSTALLED, [OWNER]: 'default' }]);
      await assertChanges([clusterPolicy(DRIVER_CRD_MODE), DEFAULT_DRIVER], cases, () =>
        Promise.all([label(), label()]),
      );
      assert.equal(output.printed.length, 3);
    });

    async function throughProxy(intercept) {
      const proxy = await startProxy(plane.kubeconfig);
      proxy.intercept = intercept;
      return label(await connect({ kubeconfig: proxy.kubeconfig })).finally(proxy.stop);
    }

    it('X3: keeps a pause that is set between its read and its write', () => {
      const pause = deploy('device-plugin', 'paused-for-driver-upgrade');
      let paused;
      const run = () => throughProxy(({ method }) => method === 'PATCH' && (paused ??= plane.label('node-0', pause)));
      return assertChanges([clusterPolicy()], [[GPU, { ...INSTALLED, ...pause }]], run);
    });

    it('gives up on a node that changes before every write', async () => {
      await plane.apply([clusterPolicy(), node('gpu', GPU)]);
      let count = 0;
      const run = throughProxy(({ method }) => method === 'PATCH' && plane.label('gpu', { count: String(++count) }));
      await assert.rejects(run, /gpu kept changing/);
    });

    it('X4: adds nothing that the operator would take away again', () =>
      under(
        {},
        [{ ...MIG_CAPABLE, 'nvidia.com/gpu.product': 'H100' }, {}],
        [{ ...GPU, ...deploy('operands', 'false') }, MARKED],
        [{ ...LABELLED, ...deploy('of-a-later-operator') }, {}],
      ));

    it('X5: leaves the labels that steer it as they are', () => {
      const steering = {
        ...deploy('operands'),
        ...deploy('dcgm', 'false'),
        [WORKLOAD]: 'container',
        [MIG_CONFIG]: 'all-1g',
        pool: 'a',
      };
      return under({ ...sandbox(), ...MIG_DISABLED }, [
        { ...GPU, ...steering },
        { ...INSTALLED, ...steering },
      ]);
    });

    it('X6: leaves the upgrade label and annotation to the operator', async () => {
      const upgrade = { 'nvidia.com/gpu-driver-upgrade-state': 'upgrade-done' };
      const policy = clusterPolicy({ driver: { useNvidiaDriverCRD: true, upgradePolicy: { autoUpgrade: true } } });
      await assertChanges([policy, DEFAULT_DRIVER], [[{ ...LABELLED, ...upgrade }, { [OWNER]: 'default' }]]);
      assert.equal((await plane.node('node-0')).metadata.annotations, undefined);
    });

    it('X7: patches only the labels that differ', async () => {
      await under({}, [{ ...LABELLED, ...deploy('dcgm', '') }, deploy('dcgm')], [LABELLED, {}]);
      assert.deepEqual(output.printed, [`node-0 ${key('dcgm')}=true`]);
    });
  });
});
