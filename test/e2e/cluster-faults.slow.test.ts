import assert from 'node:assert/strict';
import { answer, startProxy } from '../support/proxy.js';
import { startWavegate, wavegate } from '../support/cli.js';
import { advanceOnce, assertEachStepOnce, earnStep, finish } from './fault-steps.js';
import { decode, graphSource } from './harness/graph-source.js';
import { play, scenario } from './harness/scenario.js';
import { isDrain } from './harness/steps.js';
import { startWorld } from './harness/world.js';

async function proxyFor(s) {
  const proxy = await startProxy(s.world.plane.kubeconfig);
  s.signal.addEventListener('abort', proxy.stop);
  return proxy;
}

/** An account that may read these core resources, and Deployments, in the scenario's namespace alone. */
async function accountReading(s, name, resources) {
  const home = await s.world.plane.createNamespace('account');
  const [rule, apiVersion] = [
    { apiGroups: ['', 'apps'], resources: [...resources, 'deployments'], verbs: ['list', 'watch'] },
    'rbac.authorization.k8s.io/v1',
  ];
  const metadata = { name, namespace: s.namespace };
  const role = { apiVersion, kind: 'Role', metadata, rules: [rule] };
  const binding = {
    apiVersion,
    kind: 'RoleBinding',
    metadata,
    roleRef: { kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', name, namespace: home }],
  };
  const [, ...grants] = await s.world.plane.apply([
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: home } },
    role,
    binding,
  ]);
  return {
    kubeconfig: await s.world.plane.kubeconfigFor(home, name),
    revoke: () => Promise.all(grants.map((grant) => s.world.remove(grant))),
  };
}

describe('advance, when the API server fails', () => {
  scenario('takes no step when it may not read pods, and needs no other permission to take one', {}, async (s) => {
    await earnStep(s);
    const before = s.repository.head();
    const blind = await accountReading(s, 'blind', ['configmaps']);
    await s.until('the denial of pods', async () => {
      const { code, stderr } = await advanceOnce(s, { KUBECONFIG: blind.kubeconfig });
      assert.deepEqual([code, s.repository.head()], [2, before]);
      return /cannot list pods.*forbidden/.test(stderr);
    });

    const elsewhere = graphSource('other', decode('a'));
    await s.repository.commit('Add a folder', {
      'apps/other/wavegate.yaml': 'namespace: kube-public',
      'apps/other/graph.yaml': elsewhere,
    });
    const reader = await accountReading(s, 'reader', ['configmaps', 'pods']);
    const env = { KUBECONFIG: reader.kubeconfig };
    await s.until('a step beside a folder that may not be read', async () => {
      const { stderr } = await wavegate(['advance', 'apps', '--recursive', '--push'], { cwd: s.repository.clone, env });
      assert.match(stderr, /apps\/other takes no step until its namespace may be read/);
      return /cannot be seen or ended[^]*Committed surge/.test(stderr);
    });
    await Promise.all([blind.revoke(), reader.revoke()]);
    await finish(s);
  });

  scenario('rolls through throttling, lists of one object a page, and watches that expire', {}, async (s) => {
    await earnStep(s);
    const proxy = await proxyFor(s);
    const faults = { throttled: 0, expired: 0 };
    proxy.intercept = (request, response) => {
      request.url = request.url.replace(/limit=\d+/, 'limit=1');
      if (proxy.requests.length % 7 === 0) {
        faults.throttled++;
        answer(response, 429, { 'retry-after': '0' });
      } else if (request.url.includes('watch=true') && faults.expired < 6) {
        faults.expired++;
        // The form in which the API server says that a watch's version was compacted away.
        response
          .writeHead(200)
          .end(`${JSON.stringify({ type: 'ERROR', object: { code: 410, message: 'too old resource version' } })}\n`);
      }
    };
    await s.advance.start({ kubeconfig: proxy.kubeconfig });
    await s.settled();
    await assertEachStepOnce(s);
    assert.ok(faults.throttled > 0 && faults.expired > 0 && proxy.requests.some((line) => line.includes('continue=')));
  });

  scenario('has lost nothing when it is killed between its push and its word to the syncer', {}, async (s) => {
    await earnStep(s);
    const proxy = await proxyFor(s);
    const { sequence } = await s.ledger();
    const running = startWavegate(['advance', s.path, '--push'], {
      cwd: s.repository.clone,
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    proxy.intercept = async (request, response) => {
      if (request.method === 'GET') return;
      running.child.kill('SIGKILL');
      await running.ended;
      answer(response, 500);
    };
    assert.equal((await running.ended).signal, 'SIGKILL');
    assert.equal((await s.ledger()).sequence, sequence + 1);
    await finish(s);
  });

  it('carries on after the API server restarts mid-watch', async function () {
    this.timeout(0);
    const world = await startWorld();
    try {
      await play(world, {}, async (s) => {
        await s.deploy(decode('a', { replicas: 2 }));
        const { release } = await s.editAndHold(decode('b', { replicas: 2 }), isDrain);
        await world.plane.restartApiServer(() =>
          s.until('the watch to fail', () => s.advance.output().includes('trying again')),
        );
        release();
        await s.settled();
        await assertEachStepOnce(s);
      });
    } finally {
      await world.stop();
    }
  });
});
