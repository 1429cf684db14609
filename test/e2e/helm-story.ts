import assert from 'node:assert/strict';
import { join } from 'node:path';
import { PROJECT } from '../support/cli.js';
import { commitShell, podUids } from './fault-steps.js';
import { imageTagOf, isReady } from './harness/pods.js';

const staging = (image) => ({ image, roles: { worker: { replicas: 2 } } });

/** Takes examples/helm from `init` to its removal, on any syncer. The stage's folder stands for staging. */
export async function helmStory(s) {
  const untilSynced = () => s.until('the sync', () => s.syncer.synced()?.revision === s.repository.head());
  async function untilRuns(image) {
    await s.until(`generation ${image} alone`, async () => {
      const runs = s.pods().length === 2 && s.pods().every((pod) => isReady(pod) && imageTagOf(pod) === image);
      const state = runs && (await s.ledger());
      return state && state.phase === 'settle' && state.generations.length === 1;
    });
    await untilSynced();
  }
  /** Gives each graph's verdict, as a pull request would have shown it. */
  async function merge(script) {
    await commitShell(s, script);
    s.syncer.notify();
    const { stdout } = await s.run(['preview', 'apps', '--base', 'HEAD~1', '-o', 'json']);
    return JSON.parse(stdout)
      .graphs.map(({ folder, verdict }) => `${folder} ${verdict}`)
      .sort();
  }

  await s.expect(staging('1.4.0'));
  const install = `cp -r "${join(PROJECT, 'examples/helm')}" apps && mv apps/staging ${s.path} && rm ${s.path}/wavegate.yaml
    wavegate init apps/production && wavegate init ${s.path} --namespace ${s.namespace}
    echo 'soakSeconds: 0' >> ${s.path}/wavegate.yaml`;
  await commitShell(s, install, '.');
  s.syncer.notify();
  await s.advance.start();
  await s.until('advance to note the cluster', () => s.advance.output().includes('note the cluster'));
  await untilRuns('1.4.0');

  const first = podUids(s);
  assert.deepEqual(await merge('sed -i s/0.1.0/0.2.0/ ../chart/Chart.yaml'), [
    'apps/llm unchanged',
    'apps/production unchanged',
  ]);
  await untilSynced();
  assert.deepEqual(podUids(s), first);

  await s.expect(staging('1.4.1'));
  assert.deepEqual(await merge('sed -i s/1.4.0/1.4.1/ values.yaml'), ['apps/llm rollout']);
  await untilRuns('1.4.1');

  const second = podUids(s);
  assert.deepEqual(await merge('rm ../chart/templates/graph.yaml'), ['apps/llm held', 'apps/production held']);
  await s.until('the hold', () => /SourceMissing[^]*Helm chart/.test(s.advance.output()));
  await untilSynced();
  assert.deepEqual(podUids(s), second);

  await s.expect(undefined);
  assert.equal((await s.run(['retire', s.path, '--graph', 'llm', '--push'], { pull: true })).code, 0);
  await s.until('the workers to go', () => s.pods().length === 0);
}
