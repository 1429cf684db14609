import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, wavegate } from '../support/cli.js';

/** When a syncer applies and prunes what is not a workload is the render's choice, not the ledger's. */
const PLACING = /^ {4}(argocd.argoproj.io\/sync-(wave|options)|kustomize.toolkit.fluxcd.io\/prune): .*\n/gm;

const recordedIn = (text) =>
  text
    .split('---\n')
    .filter((object) => !object.includes('wavegate.dev/progress'))
    .map((object) => (/^kind: (Deployment|LeaderWorkerSet)$/m.test(object) ? object : object.replace(PLACING, '')));

describe('the ledger', () => {
  // Users' repositories hold such ledgers. If this fails, change the code, never the fixture.
  for (const syncer of ['argocd', 'flux']) {
    it(`renders a ledger of format 1, caught mid-rollout, to the same objects for ${syncer}`, async () => {
      const fixture = join(PROJECT, 'fixtures/ledger-format-1');
      const { code, stdout, stderr } = await wavegate(['render', 'source', '--for', syncer], { cwd: fixture });
      assert.deepEqual([code, stderr], [0, '']);
      assert.deepEqual(recordedIn(stdout), recordedIn(readFileSync(join(fixture, `${syncer}.yaml`), 'utf8')));
    });
  }
});
