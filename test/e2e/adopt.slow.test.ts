import assert from 'node:assert/strict';
import { join } from 'node:path';
import { planAdoption } from '../../plugin/adopt/adoption-plan.js';
import { detach } from '../../plugin/adopt/detach.js';
import { LedgerHistory } from '../../plugin/adopt/history.js';
import { connect } from '../../plugin/cluster/client.js';
import { key, NATS, ownedBy } from '../support/operator-objects.js';
import { parseAll, toYaml } from '../support/yaml.js';
import { operatorScenarios, startOperator } from './adopt-operator.js';
import { graphSource, type Graph } from './harness/graph-source.js';
import { nameOf, POD } from './harness/kinds.js';
import { isReady, isTerminating } from './harness/pods.js';

const disaggregated = (image, settings?): Graph => ({
  image,
  settings,
  roles: { prefill: { replicas: 1, surge: 1, unavailable: 0 }, decode: { replicas: 2, surge: 1, unavailable: 1 } },
});
const decode = (image, role = {}): Graph => ({
  image,
  roles: { decode: { replicas: 2, surge: 1, unavailable: 1, ...role } },
});

const allPods = (s) => s.world.ofKind(POD, s.namespace);
const podUids = (s) =>
  allPods(s)
    .map((pod) => `${pod.metadata.uid} ${isTerminating(pod)}`)
    .sort();
const podsReady = (s, count) =>
  s.until(`${count} ready pods`, () => allPods(s).length === count && allPods(s).every(isReady));
const synced = (s, branch?) => s.until('the sync', () => s.syncer.synced()?.revision === s.repository.head(branch));

async function adopt(s, flags, code = 0) {
  const result = await s.run(['adopt', s.path, ...flags]);
  s.log(`adopt ${flags.join(' ')}: ${result.code}\n${result.stdout}${result.stderr}`);
  assert.equal(result.code, code, result.stderr);
  return result;
}

async function endHandBack(s) {
  await s.until('the hand-back to end', async () => {
    const { code, stderr } = await s.run(['adopt', s.path, '--hand-back']);
    s.log(stderr);
    assert.notEqual(code, 2, stderr);
    return code === 0;
  });
}

/** As `kubectl apply` does, with no syncer. */
function applyByHand(s, graph) {
  const documents: any[] = parseAll(graphSource('llm', graph));
  return s.world.plane.apply(
    documents.map((each) => ({ ...each, metadata: { ...each.metadata, namespace: s.namespace } })),
  );
}

describe("adopting an operator's graph", () => {
  const scenario = operatorScenarios();

  scenario(
    'keeps the pods of a legacy v1-hash graph whose DGD Argo CD syncs',
    { config: { target: 'operator' } },
    async (s) => {
      const operator = await startOperator(s, { naming: 'v1' });
      await s.install({ llm: disaggregated('a', 'first') });
      await podsReady(s, 4);
      const before = podUids(s);
      const claim = await s.world.create({
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'cache', namespace: s.namespace, ownerReferences: ownedBy(operator.live()[0]) },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      });

      s.config.target = 'native';
      await s.commit({ llm: disaggregated('a', 'first') }, async () => {
        const { stderr } = await adopt(s, ['--detach']);
        assert.match(stderr, /PersistentVolumeClaim\/cache.*managed by nothing/);
        // Argo CD still wants the DGD, and would create it again.
        await adopt(s, ['--detach'], 1);
        assert.deepEqual(operator.live().map(nameOf), ['DynamoGraphDeployment/llm']);
      });
      await s.until('the adopted step', () =>
        s.events.some(
          ({ object }) => object?.kind === 'Deployment' && object.metadata.annotations['wavegate.dev/role'],
        ),
      );
      await adopt(s, ['--detach']);
      await s.until('the DGD to go', () => operator.live().length === 0);
      const kept = await s.world.plane.get(claim);
      assert.deepEqual([kept.metadata.ownerReferences, isTerminating(kept)], [undefined, false]);
      await s.world.remove(claim);
      await s.settled();
      assert.deepEqual(podUids(s), before);

      const [frontend] = s.pods({ role: 'frontend' });
      await s.rollTo(disaggregated('b', 'second'));
      assert.equal(s.pods({ role: 'frontend' })[0].metadata.uid, frontend.metadata.uid);
    },
  );

  scenario(
    'keeps the pods of a multinode v2-hash graph under Flux, on the branch of the bot',
    { flux: {}, config: { target: 'operator' } },
    async (s) => {
      const operator = await startOperator(s);
      const flags = ['--detach', '--push', '--branch', 'rendered', '--for', 'flux'];
      await s.install({ llm: decode('a', { nodes: 2 }) });
      await podsReady(s, 5);
      const before = podUids(s);

      s.config.target = 'native';
      await s.edit(decode('a', { nodes: 2 }));
      assert.match((await adopt(s, flags)).stderr, /Committed adopt/);
      await synced(s, 'rendered');
      await adopt(s, flags);
      await s.settled();
      assert.deepEqual([podUids(s), operator.live()], [before, []]);
      await s.rollTo(decode('b', { nodes: 2 }));
    },
  );

  scenario(
    'loses no pod of an unhashed graph, wherever detaching is cut off',
    { config: { env: { NATS_SERVER: NATS } } },
    async (s) => {
      const operator = await startOperator(s, { naming: 'none', env: { NATS_SERVER: NATS } });
      await applyByHand(s, decode('a'));
      await podsReady(s, 3);
      const before = podUids(s);
      s.repository.write({
        [`${s.path}/llm.yaml`]: graphSource('llm', decode('a')),
        [`${s.path}/wavegate.yaml`]: toYaml(s.config),
      });
      const folder = join(s.repository.clone, s.path);
      const history = await LedgerHistory.open(folder, {});
      const cluster = await connect({ kubeconfig: s.world.plane.kubeconfig });

      // Each run is cut off after the first write that no earlier run has made.
      const written = new Set();
      let isFinished = false;
      while (!isFinished) {
        const dying = new Proxy(cluster, {
          get: (_, method: string) =>
            typeof cluster[method] !== 'function'
              ? cluster[method]
              : async (...args) => {
                  const answer = await cluster[method](...args);
                  const write = [method, args[0].plural, args[1].name ?? args[1], args[3]?.propagationPolicy].join();
                  if (!['patch', 'remove'].includes(method) || written.has(write)) return answer;
                  written.add(write);
                  throw new Error('killed');
                },
        });
        const { adoptions } = await planAdoption(folder, cluster, history, { writesConfig: true });
        const [{ ledger, graph }] = adoptions;
        assert.deepEqual(podUids(s), before);
        assert.deepEqual(
          ledger.generations.map(({ id, fingerprint }) => [id, fingerprint]),
          [['legacy', graph.source!.fingerprint]],
        );
        isFinished = await detach(dying, adoptions[0]).then(
          () => true,
          (error) => (assert.equal(error.message, 'killed'), false),
        );
      }
      assert.deepEqual(podUids(s), before);
      assert.ok(written.size >= 12, `only these writes: ${[...written].join(' ')}`);

      await s.commit({ llm: decode('a') }, () => adopt(s, ['--detach']));
      await s.advance.start();
      await s.settled();
      assert.deepEqual([podUids(s), operator.live()], [before, []]);
      await s.rollTo(decode('b'));
    },
  );

  scenario(
    'keeps the pods on the dcd target, over a ledger from init, with both hashes',
    { config: { target: 'dcd' } },
    async (s) => {
      const operator = await startOperator(s, { naming: 'both' });
      await applyByHand(s, decode('a'));
      await podsReady(s, 3);
      const before = podUids(s);
      await s.commit({ llm: decode('a') }, async () => {
        assert.equal((await s.run(['init', s.path])).code, 0);
        const state = () => operator.live().map(({ metadata }) => metadata.resourceVersion);
        const untouched = state();
        assert.match((await adopt(s, [])).stdout, /deletes DynamoGraphDeployment\/llm/);
        assert.deepEqual(state(), untouched);
        await adopt(s, ['--detach']);
      });
      await synced(s);
      assert.deepEqual([podUids(s), operator.live().map(nameOf)], [before, ['DynamoComponentDeployment/llm-frontend']]);
      // The real operator's webhook refuses to have it changed.
      assert.equal(operator.live()[0].spec.backendFramework, 'vllm');

      await s.advance.start();
      await s.edit(decode('b'));
      const isRolled = async () =>
        s.pods({ image: 'b' }).filter(isReady).length === 2 && (await s.ledger()).generations.length === 1;
      await s.until('the rollout', isRolled);
      await synced(s);
      const workloads = (await s.objects()).filter(({ kind }) => ['Deployment', 'Service'].includes(kind));
      assert.deepEqual(
        workloads.map(({ metadata }) => metadata.ownerReferences?.[0].kind),
        Array(4).fill('DynamoComponentDeployment'),
      );
    },
  );

  // The operator asks for all its workers at once, so the ceiling does not hold. The floor must.
  const options = { nodes: [{ gpus: 3 }], argocd: { selfHeal: false }, breaks: /^ceiling/ };
  scenario(
    'hands a graph back, and keeps the floor, the frontend Service and the account, with no spare GPU',
    options,
    async (s) => {
      const graph = (image) => decode(image, { replicas: 3, surge: 0 });
      const operator = await startOperator(s);
      await s.deploy(graph('a'));
      const uidsOf = async (...names) =>
        (await s.objects()).filter((each) => names.includes(nameOf(each))).map(({ metadata }) => metadata.uid);
      const lasting = ['Service/llm-frontend', 'Deployment/llm-frontend', 'ServiceAccount/llm-k8s-service-discovery'];
      const before = await uidsOf(...lasting);

      s.config.target = 'operator';
      await s.commit({ llm: graph('a') }, async () => {
        assert.match((await adopt(s, [], 2)).stderr, /add --hand-back/);
        assert.match((await adopt(s, ['--hand-back'], 2)).stderr, /turn off its automated sync/);
        await s.world.patch(s.syncer.object(), { spec: { syncPolicy: { automated: null } } });
        await adopt(s, ['--hand-back']);
      });
      await endHandBack(s);
      await podsReady(s, 4);
      const hash = operator.live()[0].metadata.annotations[key('current-worker-hash-v2')];
      assert.deepEqual(
        s.pods().map(({ metadata }) => metadata.labels[key('dynamo-worker-hash')]),
        [hash, hash, hash],
      );
      assert.deepEqual(await uidsOf(...lasting), before);
      const unowned = (await s.objects()).filter(({ metadata }) => !metadata.ownerReferences);
      assert.deepEqual(unowned.map(nameOf), ['ConfigMap/llm-wavegate']);
    },
  );

  scenario('hands adopted v2-hash workers back with their pods', { argocd: { selfHeal: false } }, async (s) => {
    await startOperator(s);
    await applyByHand(s, decode('a'));
    await podsReady(s, 3);
    const before = podUids(s);
    await s.commit({ llm: decode('a') }, () => adopt(s, ['--detach']));
    await synced(s);
    await s.world.patch(s.syncer.object(), { spec: { syncPolicy: { automated: null } } });
    s.config.target = 'operator';
    await s.commit({ llm: decode('a') }, () => adopt(s, ['--hand-back']));
    await endHandBack(s);
    assert.deepEqual(podUids(s), before);
  });
});
