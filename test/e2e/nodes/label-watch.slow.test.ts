import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { connect } from '../../../plugin/cluster/client.js';
import { watchLabels } from '../../../plugin/nodes/label-watch.js';
import { labelNodes } from '../../../plugin/nodes/label.js';
import { answer, startProxy } from '../../support/proxy.js';
import { eventually, startWavegate } from '../../support/cli.js';
import { startControlPlane } from '../../support/control-plane.js';
import {
  clusterPolicy,
  CONTAINER_OPERANDS,
  DEFAULT_DRIVER,
  deploy,
  driver,
  DRIVER_CRD_MODE,
  GPU,
  key,
  LABELLED,
  MIG_CAPABLE,
  MIG_CONFIG,
  MIG_DISABLED,
  node,
  OWNER,
  PRESENT,
} from '../../support/node-objects.js';
import { crdOf, DISCOVERY, emptyPlane, recorder, rule } from './plane.js';

/** All that the controller needs unless a node has the DRA driver. It has no access to pods. */
const RULES = [
  DISCOVERY,
  rule('', 'nodes', 'list watch patch'),
  rule('nvidia.com', 'clusterpolicies gpuclusters nvidiadrivers', 'list watch'),
];

function startController(cluster, options = {}) {
  const output = recorder();
  const end = new AbortController();
  const running = watchLabels(cluster, { write: true, signal: end.signal, ...options }, output);
  return {
    ...output,
    hasSaid: (pattern) =>
      eventually(
        () => `${pattern} in ${output.said}`,
        () => output.said.some((line) => pattern.test(line)),
      ),
    stop() {
      end.abort();
      return running;
    },
  };
}

describe('nodes label --watch', () => {
  let plane, controller;
  afterEach(() => controller?.stop());

  async function becomes(name, expected) {
    let labels;
    const matches = async () => isDeepStrictEqual((labels = (await plane.node(name)).metadata.labels), expected);
    await eventually(() => `${name} to have ${JSON.stringify(expected)}, not ${JSON.stringify(labels)}`, matches, 30);
  }

  describe("the GPU Operator's scenarios", () => {
    const MIG = { ...MIG_CAPABLE, ...deploy('mig-manager'), [MIG_CONFIG]: 'all-disabled' };
    const H100 = { ...LABELLED, ...MIG, pool: 'h100' };
    let cluster, cpu;

    before(async () => {
      plane = await emptyPlane();
      cluster = await connect({ kubeconfig: await plane.account(RULES) });
    });
    beforeEach(async () => {
      await plane.reset();
      [cpu] = await plane.apply([
        node('cpu'),
        node('h100', { ...GPU, ...MIG_CAPABLE, pool: 'h100' }),
        node('l40', GPU),
      ]);
      controller = startController(cluster);
      await controller.hasSaid(/neither a ClusterPolicy nor a GPUCluster/);
      await plane.apply([clusterPolicy(MIG_DISABLED)]);
      await controller.hasSaid(/Changed 0 of 3 nodes/);
    });

    async function useDrivers() {
      await plane.apply([clusterPolicy({ ...MIG_DISABLED, ...DRIVER_CRD_MODE }), DEFAULT_DRIVER]);
      await becomes('h100', { ...H100, [OWNER]: 'default' });
      await becomes('l40', { ...LABELLED, [OWNER]: 'default' });
    }

    it('S1: a default install labels the GPU nodes alone', async () => {
      await becomes('h100', H100);
      await becomes('l40', LABELLED);
      assert.deepEqual(await plane.node('cpu'), cpu);
    });

    it('S2: a removed presence label returns, and no other label changes meanwhile', async () => {
      await plane.label('h100', { [PRESENT]: null });
      await eventually('a write', () => controller.printed.length > 2);
      await becomes('h100', H100);
      assert.deepEqual(controller.printed.slice(2), [`h100 ${PRESENT}=true`]);
    });

    it("S3: the MIG manager's label is kept, at either value", async () => {
      for (const value of ['false', 'true']) {
        const edited = await plane.label('h100', deploy('mig-manager', value));
        await plane.apply([node(`forces-a-pass-${value}`, GPU)]);
        await becomes(`forces-a-pass-${value}`, LABELLED);
        await labelNodes(cluster, { write: true }, recorder());
        assert.deepEqual(await plane.node('h100'), edited);
      }
    });

    it('S4: in the CRD mode, the default driver owns the GPU nodes', async () => {
      await useDrivers();
      assert.deepEqual(await plane.node('cpu'), cpu);
    });

    it('S5: a driver takes the nodes that it selects, now or later', async () => {
      await useDrivers();
      await plane.apply([driver('hopper', { nodeSelector: { pool: 'h100' } })]);
      await becomes('h100', { ...H100, [OWNER]: 'hopper' });
      await becomes('l40', { ...LABELLED, [OWNER]: 'default' });
      await plane.label('l40', { pool: 'h100' });
      await becomes('l40', { ...LABELLED, pool: 'h100', [OWNER]: 'hopper' });
    });

    const OFF = {
      ...GPU,
      ...MIG_CAPABLE,
      pool: 'h100',
      [PRESENT]: 'true',
      [MIG_CONFIG]: 'all-disabled',
      ...deploy('operands', 'false'),
    };

    it('S6: turning operands off removes the deploy labels alone', async () => {
      await useDrivers();
      await plane.label('h100', deploy('operands', 'false'));
      await becomes('h100', { ...OFF, [OWNER]: 'default' });
    });

    it('S7: turning them on again restores them all, opt-outs included', async () => {
      await plane.label('h100', deploy('operands dcgm', 'false'));
      await becomes('h100', OFF);
      await plane.label('h100', deploy('operands'));
      await becomes('h100', { ...H100, ...deploy('operands') });
    });

    it('S8: a new GPU node gets its labels and its owner', async () => {
      await useDrivers();
      await plane.apply([node('new', { ...GPU, ...MIG_CAPABLE })]);
      await becomes('new', { ...LABELLED, ...MIG, [OWNER]: 'default' });
    });
  });

  describe('the controller', () => {
    beforeEach(async () => (plane = await emptyPlane()));

    it('L16: keeps the DRA driver until no pod on the node holds a GPU claim', async () => {
      const namespace = await plane.createNamespace('claims');
      const metadata = { name: 'holder', namespace };
      const spec = { nodeName: 'busy', containers: [{ name: 'main', image: 'main' }] };
      const [pod] = await plane.apply([{ apiVersion: 'v1', kind: 'Pod', metadata, spec }]);
      const requests = [{ name: 'gpu', exactly: { deviceClassName: 'gpu.nvidia.com' } }];
      const claim = {
        apiVersion: 'resource.k8s.io/v1',
        kind: 'ResourceClaim',
        metadata,
        spec: { devices: { requests } },
      };
      await plane.applyWithStatus(claim, {
        allocation: {
          devices: { results: [{ request: 'gpu', driver: 'gpu.nvidia.com', pool: 'busy', device: 'gpu-0' }] },
        },
        reservedFor: [{ resource: 'pods', name: 'holder', uid: pod.metadata.uid }],
      });
      const labels = { ...LABELLED, ...deploy('dra-driver') };
      await plane.apply([clusterPolicy(), node('busy', labels), node('idle', labels)]);
      controller = startController(plane.cluster, { deferSeconds: 0.05 });
      await controller.hasSaid(/DRA driver stays on busy: a pod there holds a GPU claim/);
      await becomes('idle', LABELLED);
      await becomes('busy', labels);
      await plane.request('DELETE', `${await plane.pathOf(pod)}?gracePeriodSeconds=0`);
      await becomes('busy', LABELLED);
    });

    it('X7: stops writing to a node whose label keeps being reverted, and says so', async () => {
      await plane.apply([clusterPolicy(), node('gpu', GPU)]);
      controller = startController(plane.cluster);
      for (let round = 0; round < 5; round++) {
        await becomes('gpu', LABELLED);
        await plane.label('gpu', { [PRESENT]: 'false' });
      }
      await controller.hasSaid(/keeps reverting nvidia.com\/gpu.present on gpu/);
      await plane.apply([node('other', GPU)]);
      await becomes('other', LABELLED);
      await becomes('gpu', { ...LABELLED, [PRESENT]: 'false' });
    });

    it('waits for the CRDs to be installed, and retries a failed write', async () => {
      await plane.apply([clusterPolicy(), node('gpu', GPU)]);
      await plane.serve('ClusterPolicy', false);
      const proxy = await startProxy(plane.kubeconfig);
      let refusals = 0;
      proxy.intercept = ({ method }, response) => method === 'PATCH' && refusals++ < 2 && answer(response, 500);
      controller = startController(await connect({ kubeconfig: proxy.kubeconfig }));
      await controller.hasSaid(/neither/);
      await plane.serve('ClusterPolicy', true);
      await becomes('gpu', LABELLED).finally(proxy.stop);
      assert.equal(controller.said.filter((line) => line.includes('cannot patch nodes gpu')).length, 1);
    });

    it('ends with an error, and with its watches, if it may not list nodes', async () => {
      const KUBECONFIG = await plane.account([DISCOVERY, RULES[2]]);
      const { code, stderr } = await startWavegate(['nodes', 'label', '--watch'], { env: { KUBECONFIG } }).ended;
      assert.equal(code, 2);
      assert.match(stderr, /cannot list nodes/);
    });

    it('only reports without --write, and ends cleanly on SIGTERM', async () => {
      await plane.apply([clusterPolicy(), node('gpu', { ...LABELLED, ...deploy('dcgm', '') })]);
      const { code, stdout } = await plane.withoutWrites(async () => {
        const { child, output, ended } = startWavegate(['nodes', 'label', '--watch'], {
          env: { KUBECONFIG: plane.kubeconfig },
        });
        await eventually('a pass', () => output.stderr.includes('1 of 1 node would change')).finally(() =>
          child.kill(),
        );
        return ended;
      });
      assert.deepEqual([code, stdout], [0, `gpu ${key('dcgm')}=true\n`]);
    });
  });

  it('with 5,000 nodes, writes nothing on a second pass and sleeps through an unrelated label', async function () {
    this.timeout(600_000);
    const large = await startControlPlane();
    try {
      await large.installCrds([crdOf('ClusterPolicy')]);
      await large.apply([clusterPolicy()]);
      const names = Array.from({ length: 5000 }, (_, index) => `gpu-${index}`).values();
      const create = async () => {
        // One node in five, spread over every page of the list, is yet to be labelled.
        for (const name of names)
          await large.request('POST', '/api/v1/nodes', node(name, /[05]$/.test(name) ? GPU : LABELLED));
      };
      await Promise.all(Array.from({ length: 8 }, create));
      const versions = async () =>
        (await large.request('GET', '/api/v1/nodes')).items.map(({ metadata }) => metadata.resourceVersion);

      const cluster = await connect({ kubeconfig: large.kubeconfig });
      const first = recorder();
      await labelNodes(cluster, { write: true }, first);
      assert.deepEqual(first.said, ['Changed 1000 of 5000 nodes.']);

      const before = await versions();
      controller = startController(cluster);
      await controller.hasSaid(/Changed/);
      assert.deepEqual(await versions(), before);

      // Events come in order, so a pass for any of these would be counted before the pass that the last edit starts.
      const edit = (name, labels) => large.request('PATCH', `/api/v1/nodes/${name}`, { metadata: { labels } });
      for (let index = 0; index < 20; index++) await edit(`gpu-${index}`, { team: 'search' });
      await edit('gpu-7', deploy('operands', 'false'));
      await controller.hasSaid(/Changed 1 /);
      assert.deepEqual(controller.said, ['Changed 0 of 5000 nodes.', 'Changed 1 of 5000 nodes.']);
      assert.equal(controller.printed[0].split(' ').length, 1 + CONTAINER_OPERANDS.split(' ').length);
    } finally {
      await controller?.stop();
      await large.stop();
    }
  });
});
