import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { causesDisruption } from '../../../generators/preview/report.js';
import { previewJson } from '../../../plugin/preview/json.js';
import { previewMarkdown } from '../../../plugin/preview/markdown.js';
import { wavegate } from '../../support/cli.js';
import { dgd, object } from '../../support/folder.js';
import {
  commit,
  folderOf,
  inEveryFormat,
  propose,
  record,
  repositoryOf,
  upgraded,
} from '../../support/pull-request.js';

describe('a preview', () => {
  for (const target of ['native', 'operator']) {
    it(`counts the restart of GPU pods that are no workers, on the ${target} target`, async () => {
      const other = (options?) => dgd(options).replace(/ *type: worker\n/, '');
      const dir = await repositoryOf({ 'chat/graph.yaml': other(), 'chat/wavegate.yaml': `target: ${target}` });
      const preview = await propose(dir, { 'chat/graph.yaml': other({ tag: '1.3.1' }) });
      assert.deepEqual([causesDisruption(preview, 'restart'), causesDisruption(preview, 'downtime')], [true, false]);
      assert.match(previewMarkdown(preview), /\*\*Rollout\*\* \| `components.worker.*image`/);
      const rescale = await propose(dir, { 'chat/graph.yaml': other({ replicas: 3, frontendTag: '1.3.1' }) });
      assert.ok(!causesDisruption(rescale, 'restart'));
    });
  }

  it('calls out a surge that a claim rules out', async () => {
    const pod = { volumes: [{ name: 'cache', persistentVolumeClaim: { claimName: 'cache' } }] };
    const claim = object('PersistentVolumeClaim', 'cache', { spec: { accessModes: ['ReadWriteOncePod'] } });
    const dir = await repositoryOf({ ...folderOf('chat', dgd({ pod, replicas: 1 })), 'chat/claim.yaml': claim });
    const { callouts } = await propose(dir, { 'chat/graph.yaml': dgd({ pod, replicas: 1, tag: '1.3.1' }) });
    assert.match(callouts.map(({ kind, details }) => `${kind}: ${details}`).join(), /^blocked: .*ReadWriteOncePod/);
  });

  it('sums up a new CRD in one line, and names the soak in every format', async () => {
    const spec = { versions: Array.from({ length: 1000 }, (_, at) => `v${at}`) };
    const crd = object('CustomResourceDefinition', 'sets', { apiVersion: 'apiextensions.k8s.io/v1', spec });
    const preview = await propose(await repositoryOf(folderOf('chat')), {
      'chat/graph.yaml': upgraded,
      'chat/crd.yaml': crd,
    });
    assert.match(
      previewMarkdown(preview),
      /\n`CustomResourceDefinition sets \(added\)`: \+10\d\d −0 lines[^\n]*\n\n<\/details>/,
    );
    assert.equal(JSON.parse(previewJson(preview)).graphs[0].soakSeconds, 30);
    for (const text of inEveryFormat(preview)) assert.match(text, /soak/i);
  });
});

describe('a plan for a graph whose ledger was deleted', () => {
  it('is refused, before the commit and after it, until init records the graph anew', async () => {
    const cwd = await repositoryOf(folderOf('chat'));
    rmSync(join(cwd, 'chat/.wavegate'), { recursive: true });
    for (const edits of [{ 'chat/graph.yaml': upgraded }, {}]) {
      const { code, stdout, stderr } = await wavegate(['plan', 'chat'], { cwd });
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, /llm\/chat is no first install: .*git restore --source=\w+ .wavegate\/llm.chat/);
      await commit(cwd, edits);
    }
    const { code, stderr } = await wavegate(['init', 'chat'], { cwd });
    assert.equal(code, 0);
    assert.match(stderr, /warning: .*its ledger was deleted[^]*Recorded llm\/chat/);
  });

  it('is a first install if the graph had been drained', async () => {
    const cwd = await repositoryOf(folderOf('chat'));
    record(cwd, 'chat', ({ state }) => ({ ...state, sequence: 2, generations: [] }));
    await commit(cwd);
    await commit(cwd, { 'chat/.wavegate': null });
    assert.match((await wavegate(['plan', 'chat'], { cwd })).stdout, /first install/);
  });
});
