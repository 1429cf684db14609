import assert from 'node:assert/strict';
import { git } from '../support/cli.js';
import { installed } from '../support/installed.js';
import {
  adapterOf,
  scaled,
  scaleTo,
  setAdapter,
  setLoad,
  startAutoscaledWorld,
  startHpa,
  untilAdapter,
} from './autoscaler.js';
import { imageTagOf, isReady, uidsOf } from './harness/pods.js';
import { scenariosOn } from './harness/scenario.js';
import { saidAfter } from './harness/user.js';

const { scenario, series } = scenariosOn(startAutoscaledWorld, 4);
const within = (range, config = {}) => ({ config: { autoscaling: { cooldownSeconds: 0, ...range }, ...config } });
const statusOf = async (s) => JSON.parse((await s.run(['status', s.path, '--remote', '-o', 'json'])).stdout).graphs[0];
const assertKept = (s, uids) =>
  assert.deepEqual(
    uidsOf(s.pods()).filter((uid) => uids.includes(uid)),
    uids,
  );
const countOf = (s, image) => s.pods({ image }).filter(isReady).length;

async function untilLimit(s, limit) {
  await s.until(limit, async () => (await statusOf(s)).autoscaling.roles[0].limitedBy === limit);
}

/** Starts `advance` again with no more than the account that `install` prints. */
async function restartAsInstalled(s) {
  const flags = ['--name', s.namespace, '--graph-namespace', s.namespace, '--no-generator', '--no-policy'];
  const objects = await installed('--repo', 'https://git.example.com/llm.git', ...flags);
  await s.world.plane.apply(objects.filter(({ kind }) => /Role|Account/.test(kind)));
  await s.advance.stop('SIGKILL');
  await s.advance.start({ kubeconfig: await s.world.plane.kubeconfigFor('argocd', `${s.namespace}-advance`) });
}

describe("Kubernetes' HPA, through an adapter,", () => {
  series(
    within({ max: 6 }),
    async (s) => {
      await s.deploy(scaled('a', 2));
      await restartAsInstalled(s);
      await startHpa(s, 2);
    },
    {
      'scales up and down at rest, in commits that say who asked': async (s) => {
        const first = uidsOf(s.pods());
        await scaleTo(s, scaled('a', 4));
        assertKept(s, first);
        const message = await git(s.repository.remote, 'log', '-1', '--format=%B', '--grep=^wavegate: scale');
        assert.match(message, /decode: 2 -> 4[^]*kube-controller-manager asked llm-decode for 4/);
        const four = uidsOf(s.pods());
        await scaleTo(s, scaled('a', 3));
        assert.ok(uidsOf(s.pods()).every((uid) => four.includes(uid)));
      },

      'stops at max, and status says so': async (s) => {
        await scaleTo(s, scaled('a', 6), 9);
        await untilLimit(s, 'max');
      },

      'loses no replica when the adapter is deleted far above the source': async (s) => {
        const [pods, { metadata }] = [uidsOf(s.pods()), adapterOf(s)];
        const counts: number[] = [];
        s.world.onChange(s.namespace, s.signal, (object, previous) => {
          if (object?.kind === 'DynamoGraphDeploymentScalingAdapter' && !previous) counts.push(object.spec.replicas);
        });
        await s.world.remove(adapterOf(s));
        await s.until('a new adapter', () => adapterOf(s)?.status && adapterOf(s).metadata.uid !== metadata.uid);
        assert.deepEqual([counts, uidsOf(s.pods())], [[6], pods]);
      },

      'loses none to a count of 0 below min, or to a restart': async (s) => {
        const [pods, head] = [uidsOf(s.pods()), s.repository.head()];
        await s.until('a count of 0 that stays', async () => {
          await setAdapter(s, 0);
          return (await statusOf(s)).autoscaling.roles[0].limitedBy === 'zero';
        });
        await s.advance.stop('SIGKILL');
        await saidAfter(s, () => restartAsInstalled(s), /llm: done/);
        assert.deepEqual([uidsOf(s.pods()), s.repository.head()], [pods, head]);
      },
    },
  );

  scenario('only rises in mid-rollout, where a surge is never its count', within({ max: 8 }), async (s) => {
    await s.deploy(scaled('a', 2));
    await startHpa(s, 2);
    await scaleTo(s, scaled('a', 4));
    const asked = new Set<number>();
    s.world.onChange(s.namespace, s.signal, () => asked.add(adapterOf(s).spec.replicas));
    s.kubelet.stateOf = (pod) => (imageTagOf(pod) === 'b' ? 'Starting' : undefined);
    await s.edit(scaled('b', 4));
    await s.until('the surge', () => s.pods().length === 5);
    const old = uidsOf(s.pods());
    await s.expect(scaled('b', 6));
    setLoad(s, 6);
    await s.until('the generation that serves to grow', () => countOf(s, 'a') === 6);
    assertKept(s, old);
    setLoad(s, 3);
    await untilLimit(s, 'rollout');
    setLoad(s, 6);
    await s.until('the ask', () => adapterOf(s).spec.replicas === 6);
    s.kubelet.stateOf = () => undefined;
    await s.settled();
    assert.deepEqual([...asked].sort(), [3, 4, 6]);
  });

  scenario(
    'gives last good the new replicas during a hold and a pause, and keeps them through an abort',
    within({ max: 8 }, { rollout: { steps: [{ replicas: 1 }] } }),
    async (s) => {
      await s.deploy(scaled('a', 2));
      await startHpa(s, 2);
      await s.edit(scaled('b', 2));
      await s.until('the hold', () => s.advance.output().includes('AwaitingPromotion'));
      for (const [count, command] of [
        [4, 'pause'],
        [6, 'abort'],
      ] as const) {
        await s.expect(scaled('b', count));
        setLoad(s, count);
        await s.until(`${count} replicas`, () => countOf(s, 'a') === count - 1 && countOf(s, 'b') === 1);
        assert.equal((await s.run([command, s.path, '--push'])).code, 0);
      }
      await s.until('the way back', () => countOf(s, 'a') === 6 && s.pods().length === 6);
    },
  );

  scenario('stops where gpuBudget leaves room for a rollout', within({ max: 8 }, { gpuBudget: 5 }), async (s) => {
    await s.deploy(scaled('a', 2));
    await startHpa(s, 2);
    await scaleTo(s, scaled('a', 4), 8);
    await untilLimit(s, 'gpuBudget');
    await s.rollTo(scaled('b', 4));
  });
});

describe('an adapter that is set as KEDA sets it', () => {
  for (const [target, role] of Object.entries({ native: {}, grove: { nodes: 2 }, dcd: {} })) {
    scenario(
      `scales to zero on ${target}, and back to a generation that changed meanwhile`,
      within({ min: 0, max: 4 }, { target }),
      async (s) => {
        await s.deploy(scaled('a', 2, role));
        await untilAdapter(s, 2);
        await s.expect(scaled('a', 0, role));
        await setAdapter(s, 0);
        await untilAdapter(s, 0);
        await s.until('no pod', () => s.pods().length === 0);
        await s.edit(scaled('b', 0, role));
        await s.until('the old generation to go', () => /: drop \w+/.test(s.advance.output()));
        await s.expect(scaled('b', 1, role));
        await setAdapter(s, 1);
        await s.settled();
      },
    );
  }
});
