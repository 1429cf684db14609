import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, wavegate } from '../support/cli.js';

describe('the ledger', () => {
  // Users' repositories hold such ledgers. If this fails, change the code, never the fixture.
  for (const syncer of ['argocd', 'flux']) {
    it(`renders a ledger of format 1, caught mid-rollout, byte for byte for ${syncer}`, async () => {
      const fixture = join(PROJECT, 'fixtures/ledger-format-1');
      const { code, stdout, stderr } = await wavegate(['render', 'source', '--for', syncer], { cwd: fixture });
      assert.deepEqual([code, stderr], [0, '']);
      assert.equal(stdout, readFileSync(join(fixture, `${syncer}.yaml`), 'utf8'));
    });
  }
});
