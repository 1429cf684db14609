import { decode } from './harness/graph-source.js';
import { HASH } from './harness/kinds.js';
import { imageTagOf, isCrashing, isReady } from './harness/pods.js';
import { scenario } from './harness/scenario.js';
import { isDrain } from './harness/steps.js';

const SHAPES = [
  { shape: '2-node LeaderWorkerSets', target: 'native', nodes: 2, index: 'leaderworkerset.sigs.k8s.io/group-index' },
  { shape: '2-node PodCliqueSets', target: 'grove', nodes: 2, index: 'grove.io/podcliqueset-replica-index' },
  { shape: 'DynamoComponentDeployments', target: 'dcd', nodes: undefined, index: undefined },
];

for (const { shape, target, nodes, index } of SHAPES) {
  // Room for the surge and no more, so a pod too many could not be scheduled.
  const options = { config: { target }, nodes: Array(nodes ?? 1).fill({ gpus: 3 }) };
  const graph = (image, role = {}) => decode(image, { replicas: 2, nodes, ...role });

  describe(`a rollout of ${shape}`, () => {
    scenario('goes from A to B', options, async (s) => {
      await s.deploy(graph('a'));
      await s.rollTo(graph('b'));
    });

    scenario('goes from A to B and back', options, async (s) => {
      await s.deploy(graph('a'));
      await s.editAndStopAt(graph('b'), isDrain);
      await s.edit(graph('a'));
      await s.advance.start();
      await s.settled();
    });

    scenario('goes from A past a B that is never ready to C', options, async (s) => {
      await s.deploy(graph('a', { replicas: 1 }));
      await s.edit(graph('broken', { replicas: 1 }));
      await s.until('B to crash', () => s.pods().some(isCrashing));
      await s.rollTo(graph('c', { replicas: 1 }));
    });

    if (!index) return;
    scenario(
      'takes no ready group in place of an unready one at the lowest index',
      { config: { target } },
      async (s) => {
        await s.deploy(graph('a', { replicas: 3, unavailable: 1 }));
        s.kubelet.crash(s.pods().findLast(({ metadata }) => metadata.labels[index] === '0'));
        await s.until('the crash', () => !s.pods().every(isReady));
        // B stays unready until `advance` has found that it must wait, or has drained regardless.
        s.kubelet.stateOf = (pod) => (imageTagOf(pod) === 'b' ? 'Starting' : undefined);
        await s.edit(graph('b', { replicas: 3, unavailable: 1 }));
        const starting = await s.until('a pod of B', () => s.pods({ image: 'b' })[0]);
        const waiting = new RegExp(`PodsStarting.*${starting.metadata.labels[HASH]}`);
        await s.until('a verdict', () => waiting.test(s.advance.output()) || s.pods({ image: 'a' }).length < 6);
        s.kubelet.stateOf = () => undefined;
        await s.settled();
      },
    );
  });
}

describe('a rollout of 2-node DynamoComponentDeployments', () => {
  scenario(
    'goes from A to B under Flux, whose labels reach the children',
    { config: { target: 'dcd' }, flux: {} },
    async (s) => {
      await s.deploy(decode('a', { replicas: 1, nodes: 2 }));
      await s.rollTo(decode('b', { replicas: 1, nodes: 2 }));
    },
  );
});
