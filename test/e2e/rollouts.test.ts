import assert from 'node:assert/strict';
import { decode } from './harness/graph-source.js';
import { configMapsOf, isReady, uidsOf } from './harness/pods.js';
import { scenario } from './harness/scenario.js';
import { isDrain } from './harness/steps.js';
import { saidAfter } from './harness/user.js';

describe('a rollout under Argo CD', () => {
  const single = (image) => decode(image, { replicas: 1 });

  scenario(
    'starts when Argo CD reports the commit, and asks again for a refresh that was lost',
    { argocd: { pollMs: Infinity, losesRefreshes: true } },
    async (s) => {
      await s.deploy(single('a'));
      await s.advance.stop();
      await saidAfter(s, () => s.advance.start({ args: ['--fetch-interval', '3600'] }), /llm: done/);
      await s.rollTo(single('b'));
    },
  );

  scenario('ends a sync that PruneLast has waiting for the rollout', { argocd: { pruneLast: true } }, async (s) => {
    await s.deploy(single('a'));
    await s.edit(single('broken'));
    await s.until('the report', () => s.advance.output().includes('PodsFailing'));
    await s.rollTo(single('c'));
    assert.match(s.advance.output(), /Ended the sync .* PruneLast/);
  });

  scenario(
    'goes from A to B, with only its own refreshes to prompt the syncer',
    { argocd: { pollMs: Infinity } },
    async (s) => {
      await s.deploy(decode('a', { replicas: 4, unavailable: 1 }));
      const frontend = uidsOf(s.pods({ role: 'frontend' }));
      await s.rollTo(decode('b', { replicas: 4, unavailable: 1 }));
      assert.deepEqual(uidsOf(s.pods({ role: 'frontend' })), frontend);
      const { code, stdout, stderr } = await s.run(['status', s.path], { pull: true });
      assert.equal(code, 0, stdout + stderr);
    },
  );

  scenario('leaves A alone for a B that is never ready, then lands C', {}, async (s) => {
    await s.deploy(decode('a', { replicas: 1 }));
    const before = uidsOf(s.pods());
    await s.edit(decode('stuck', { replicas: 1 }));
    await s.until('a pod of B to run', () => s.pods({ image: 'stuck' }).some((pod) => pod.status.phase === 'Running'));
    assert.equal((await s.run(['status', s.path], { pull: true })).code, 1);
    assert.deepEqual(uidsOf(s.pods().filter(isReady)), before);
    await s.rollTo(decode('c', { replicas: 1 }));
  });

  scenario('drains a removed graph before its frontend goes, and spares the other', {}, async (s) => {
    await s.install({ llm: decode('a'), chat: decode('a', { replicas: 1 }) });
    await s.settled();
    const spared = uidsOf(s.pods({ graph: 'chat' }));
    const [frontend] = s.pods({ role: 'frontend' });
    const workers = uidsOf(s.pods());
    await s.rollTo(undefined);
    const eventsOf = (uids) => s.events.filter(({ previous }) => uids.includes(previous?.metadata.uid));
    const frontendGoes = eventsOf([frontend.metadata.uid]).find(
      ({ object }) => !object || object.metadata.deletionTimestamp,
    );
    assert.ok(eventsOf(workers).every(({ version }) => version < frontendGoes.version));
    assert.deepEqual(uidsOf(s.pods({ graph: 'chat' })), spared);
    assert.equal(await s.ledger(), undefined);
    assert.deepEqual(
      (await s.objects()).filter(({ metadata }) => metadata.name.startsWith('llm')),
      [],
    );
  });

  scenario('rolls for a changed ConfigMap, and old pods keep their own to the end', {}, async (s) => {
    await s.deploy({ ...decode('a', { replicas: 2 }), settings: 'old' });
    await s.editAndStopAt({ ...decode('a', { replicas: 2 }), settings: 'new' }, isDrain);
    const objects = await s.objects();
    const settingsOf = (pod) =>
      objects.find(({ kind, metadata }) => kind === 'ConfigMap' && metadata.name === configMapsOf(pod)[0]).data
        .settings;
    assert.deepEqual(s.pods().map(settingsOf).sort(), ['new', 'old']);
    await s.advance.start();
    await s.settled();
    assert.ok(!(await s.objects()).some(({ data }) => data?.settings === 'old'));
  });
});
