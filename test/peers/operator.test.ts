import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ADAPTER, adapterOf, scaled, scaleTo, setLoad, startHpa, startHpaController } from '../e2e/autoscaler.js';
import { graphSource, type Graph } from '../e2e/harness/graph-source.js';
import { DCD, DGD, HASH, POD } from '../e2e/harness/kinds.js';
import { isReady, isTerminating } from '../e2e/harness/pods.js';
import { startWorld } from '../e2e/harness/world.js';
import { parseAll } from '../support/yaml.js';
import { dynamoOperator, lws } from './harness/controllers.js';
import { createDaemons, describeWithPeers } from './harness/peers.js';
import { scenariosOn } from './harness/rollouts.js';

const graph = (image, nodes?): Graph => ({
  image,
  roles: { decode: { replicas: 2, surge: 1, unavailable: 1, nodes } },
});
const allPods = (s) => s.world.ofKind(POD, s.namespace);
const podUids = (s) =>
  allPods(s)
    .map((pod) => `${pod.metadata.uid} ${isTerminating(pod)}`)
    .sort();
const synced = (s) => s.until('the sync', () => s.syncer.synced()?.revision === s.repository.head());

/** The monitor takes a detached DCD for a lost workload, and the operator keeps no ceiling. */
const OPERATORS_OWN = /^(cleanup: DynamoComponentDeployment|ceiling)/;

async function runByOperator(s, source, pods) {
  const [dgd]: any[] = parseAll(graphSource('llm', source));
  await s.world.plane.apply([{ ...dgd, metadata: { ...dgd.metadata, namespace: s.namespace } }]);
  await s.until(`${pods} ready pods`, () => allPods(s).length === pods && allPods(s).every(isReady));
  await untilDgdIsReady(s);
}

async function untilDgdIsReady(s) {
  await s.until('the DGD to be ready', () => {
    const [{ metadata, status }] = s.world.ofKind(DGD, s.namespace);
    return status?.state === 'successful' && status.observedGeneration === metadata.generation;
  });
}

async function adopt(s, flags, code = 0) {
  const result = await s.run(['adopt', s.path, ...flags]);
  s.log(`adopt ${flags.join(' ')}: ${result.code}\n${result.stdout}${result.stderr}`);
  assert.equal(result.code, code, result.stderr);
  return result;
}

/** With automated sync off, as `--hand-back` asks. The stand-in Argo CD takes no notice, and syncs the next commit. */
async function prepareHandBack(s) {
  await s.world.patch(s.syncer.object(), { spec: { syncPolicy: { automated: null } } });
  s.config.target = 'operator';
}

describeWithPeers("beside Dynamo's real operator, Wavegate", ['dynamo-operator', 'lws'], () => {
  let [world, daemons]: any[] = [];
  before(async () => {
    daemons = createDaemons();
    const peers = [await lws(), await dynamoOperator()];
    world = await startWorld(
      peers.flatMap(({ crds }) => crds),
      (plane) => Promise.all(peers.map(({ start }) => start(plane, daemons))),
    );
    await Promise.all([world.track(DGD), world.track(ADAPTER), startHpaController(world.plane)]);
  });
  after(() => Promise.all([daemons?.stop(), world?.stop()]));
  const scenario = scenariosOn(() => world, { realControllers: true, argocd: { selfHeal: false } });

  for (const target of ['native', 'dcd']) {
    scenario(
      `adopts a graph for ${target} with its pods, upgrades it, and hands it back`,
      { config: { target }, breaks: OPERATORS_OWN },
      async (s) => {
        await runByOperator(s, graph('a'), 3);
        const before = podUids(s);
        await s.commit({ llm: graph('a') }, () => adopt(s, ['--detach']));
        await synced(s);
        await s.advance.start();
        await s.until('the end', () => s.advance.output().includes('llm: done'));
        assert.deepEqual([podUids(s), s.world.ofKind(DGD, s.namespace)], [before, []]);
        const atAdoption = await s.violations();
        await s.rollTo(graph('b'));
        assert.deepEqual(await s.violations(), atAdoption);
        await s.advance.stop();

        await prepareHandBack(s);
        await s.commit({ llm: graph('b') }, () => adopt(s, ['--hand-back']));
        await s.until('the hand-back to end', async () => (await s.run(['adopt', s.path, '--hand-back'])).code === 0);
        const owned = s.world.ofKind(DCD, s.namespace).filter(({ metadata }) => metadata.ownerReferences);
        const hashes = new Set(s.pods().map(({ metadata }) => metadata.labels[HASH]));
        assert.deepEqual([owned.length, s.pods().length, hashes.size], [2, 2, 1]);
      },
    );
  }

  for (const target of ['native', 'dcd']) {
    scenario(
      `adopts an autoscaled graph for ${target} at its live count, scales it, and hands it back`,
      { config: { target, autoscaling: { max: 6, cooldownSeconds: 0 } }, breaks: OPERATORS_OWN },
      async (s) => {
        const at = (replicas) => scaled('a', replicas, { unavailable: 1 });
        await runByOperator(s, at(2), 3);
        await startHpa(s, 2);
        setLoad(s, 4);
        await s.until('the operator to scale', () => s.pods().filter(isReady).length === 4);
        await untilDgdIsReady(s);
        const [before, adapter] = [podUids(s), adapterOf(s).metadata.uid];
        await s.commit({ llm: at(4) }, () => adopt(s, ['--detach']));
        await synced(s);
        await s.advance.start();
        await s.until('the end', () => s.advance.output().includes('llm: done'));
        assert.deepEqual([podUids(s), adapterOf(s).metadata.uid], [before, adapter]);
        const atAdoption = await s.violations();
        await scaleTo(s, at(6));
        await scaleTo(s, at(4));
        assert.deepEqual(await s.violations(), atAdoption);
        await s.advance.stop();

        let fewest = Infinity;
        s.world.onChange(s.namespace, s.signal, () => (fewest = Math.min(fewest, s.pods().filter(isReady).length)));
        await prepareHandBack(s);
        await s.commit({ llm: scaled('a', 4, { unavailable: 1, seed: 4 }) }, async (clone) => {
          const [file, wanted] = [`${s.path}/llm.yaml`, readFileSync(join(clone, s.path, 'llm.yaml'), 'utf8')];
          s.repository.write({ [file]: graphSource('llm', at(4)) });
          assert.match((await adopt(s, ['--hand-back'], 2)).stderr, /set its replicas to 4/);
          s.repository.write({ [file]: wanted });
          await adopt(s, ['--hand-back']);
        });
        await s.until('the hand-back to end', async () => (await s.run(['adopt', s.path, '--hand-back'])).code === 0);
        assert.ok(fewest >= 3, `${fewest} workers were left`);
        setLoad(s, 6);
        await s.until('the operator to scale again', () => s.pods().filter(isReady).length === 6);
        assert.equal(adapterOf(s).metadata.uid, adapter);
        await s.until('status', async () => (await s.run(['status', s.path])).code === 0);
      },
    );
  }

  scenario("renders a frontend's DCD as the API stores it", { config: { target: 'dcd' } }, async (s) => {
    await s.deploy(graph('a'));
    const { items } = JSON.parse((await s.run(['render', s.path, '-o', 'json'], { pull: true })).stdout);
    const dcds = items.filter(({ kind }) => kind === DCD.kind);
    const generations = async () => (await s.world.plane.apply(dcds)).map(({ metadata }) => metadata.generation);
    const first = await generations();
    assert.ok(first.length > 0, 'no DCD was rendered');
    assert.deepEqual(await generations(), first, 'a second apply changed a DCD');
  });

  scenario('lets go of nothing for a DGD that the operator would refuse', {}, async (s) => {
    await s.deploy(graph('a'));
    await s.advance.stop();
    await prepareHandBack(s);
    const versions = async () => (await s.objects()).map(({ metadata }) => metadata.resourceVersion);
    const before = await versions();
    await s.run(['hash', s.path], { pull: true });
    s.repository.write({
      [`${s.path}/wavegate.yaml`]: JSON.stringify(s.config),
      [`${s.path}/llm.yaml`]: graphSource('llm', graph('a')).replace(
        '  backendFramework: vllm',
        '$&\n  priorityClassName: only-with-grove',
      ),
    });
    assert.match(
      (await adopt(s, ['--hand-back'], 2)).stderr,
      /nothing was changed, since a dry run failed: cannot create dynamographdeployments/,
    );
    assert.deepEqual(await versions(), before);
  });

  scenario(
    'names the workers that the operator abandons after an edit of a multinode graph',
    { breaks: OPERATORS_OWN },
    async (s) => {
      await runByOperator(s, graph('a', 2), 5);
      await runByOperator(s, graph('b', 2), 9);
      await s.commit({ llm: graph('b', 2) }, async () => {
        const { stderr } = await adopt(s, ['--detach'], 2);
        const [, name] = /kubectl delete dynamocomponentdeployments -n \S+ (\S+)`/.exec(stderr) ?? assert.fail(stderr);
        await s.world.remove(s.world.cached({ ...DCD, metadata: { namespace: s.namespace, name } }));
        await s.until('the old pods to go', () => s.pods({ image: 'a' }).length === 0);
        assert.match((await adopt(s, ['--detach'])).stdout, /No worker restarts/);
      });
      const before = podUids(s);
      await synced(s);
      assert.deepEqual([podUids(s), s.pods({ image: 'b' }).length], [before, 4]);
    },
  );
});
