import assert from 'node:assert/strict';
import { git, tempFolder, wavegate } from '../support/cli.js';
import { advanceOnce, commitShell, podUids } from './fault-steps.js';
import { decode } from './harness/graph-source.js';
import { POD } from './harness/kinds.js';
import { isReady, isTerminating } from './harness/pods.js';
import { scenario } from './harness/scenario.js';

const GRAPH = decode('a', { replicas: 1 });
const statusOf = async (s) => JSON.parse((await s.run(['status', s.path, '--remote', '-o', 'json'])).stdout).graphs;
const untilGone = (s) => s.until('the workers to go', () => s.pods().length === 0);

describe('a graph that is meant to go', () => {
  scenario('is drained under its old name only once the new one serves', {}, async (s) => {
    await s.deploy(GRAPH);
    s.kubelet.stateOf = (pod) => (pod.metadata.name.startsWith('bot-decode') ? 'Starting' : undefined);
    await commitShell(s, `sed -i 's/name: llm$/name: bot/' llm.yaml`);
    await s.until('the wait', () => /AwaitingSuccessor[^]*bot: rolling \(PodsStarting/.test(s.advance.output()));
    assert.deepEqual(s.pods().map(isTerminating), [false]);
    assert.equal((await s.ledger()).sequence, 1);
    s.kubelet.stateOf = () => undefined;
    await untilGone(s);
    assert.deepEqual(s.pods({ graph: 'bot' }).map(isReady), [true]);
  });

  scenario('is drained in its old namespace only once it serves in the new one', { flux: {} }, async (s) => {
    await s.deploy(GRAPH);
    const other = await s.world.plane.createNamespace('moved');
    await commitShell(s, `sed -i s/${s.namespace}/${other}/ wavegate.yaml`);
    await s.until('the wait', () => new RegExp(`${other}/llm: rolling \\(Pods`).test(s.advance.output()));
    assert.equal((await s.ledger())?.phase, 'settle');
    assert.deepEqual(s.pods().map(isTerminating), [false]);
    await s.startKubeletIn(other);
    await untilGone(s);
    assert.ok(s.world.ofKind(POD, other).every(isReady));
  });

  scenario('is drained after retire, when it was held', {}, async (s) => {
    await s.deploy(GRAPH);
    await commitShell(s, ': > llm.yaml');
    await s.until('the hold', () => s.advance.output().includes('stalled (SourceMissing)'));
    const { code, stderr } = await s.run(['retire', s.path, '--graph', 'llm', '--push', '--reason', 'unused']);
    assert.equal(code, 0, stderr);
    await untilGone(s);
  });

  scenario('is drained from a shallow clone', {}, async (s) => {
    await s.deploy(GRAPH);
    await s.advance.stop();
    await commitShell(s, 'git rm llm.yaml');
    const cwd = tempFolder();
    await git(cwd, 'clone', '--depth=1', `file://${s.repository.remote}`, '.');
    const { stderr } = await wavegate(['advance', s.path, '--push'], {
      cwd,
      env: { KUBECONFIG: s.world.plane.kubeconfig },
    });
    assert.match(stderr, /Committed drain/);
    await untilGone(s);
  });

  scenario('is reported when its ledger went with it, with the command that drains it', {}, async (s) => {
    await s.deploy(GRAPH);
    await s.advance.stop();
    await commitShell(s, `sed 's/name: llm$/name: two/' llm.yaml > two.yaml; wavegate init`);
    await s.caughtUp();
    await s.until('its worker', () => s.pods({ graph: 'two' }).some(isReady));
    await commitShell(s, 'git revert --no-commit HEAD');
    s.syncer.notify();
    const orphan = await s.until('the report', async () =>
      (await statusOf(s)).find(({ reason }) => reason === 'Orphaned'),
    );
    assert.deepEqual([orphan.name, orphan.state], ['two', 'stalled']);
    assert.ok((await advanceOnce(s)).stderr.includes(`To drain them: ${orphan.next}`));
    await s.advance.start();
    await s.until('the warning', () => s.advance.output().includes('(Orphaned)'));
    await s.advance.stop();
    for (const command of orphan.next.split(' && ')) {
      const { code, stderr } = await s.run(command.split(' ').slice(1));
      assert.equal(code, 0, stderr);
    }
    await s.advance.start();
    await s.until('its worker to go', () => s.pods({ graph: 'two' }).length === 0);
    await s.settled();
  });
});

describe('a folder that is moved with its ledger', () => {
  scenario('keeps its pods, and rolls on from its new place', {}, async (s) => {
    await s.deploy(GRAPH);
    await s.advance.stop();
    const before = podUids(s);
    await commitShell(s, 'git mv llm h', 'apps');
    const advance = async () => (await s.run(['advance', 'apps/h', '--push'])).stderr;
    assert.match(await advance(), /Committed settle \S+ note its new folder/);
    await s.world.plane.apply(JSON.parse((await s.run(['render', 'apps/h', '-o', 'json'])).stdout).items);
    assert.match(await advance(), /llm: done/);
    assert.deepEqual(podUids(s), before);
    await commitShell(s, `sed -i s/runtime:a/runtime:b/ llm.yaml`, 'apps/h');
    assert.match(await advance(), /Committed surge/);
  });
});
