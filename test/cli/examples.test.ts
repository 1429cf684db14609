import assert from 'node:assert/strict';
import { join } from 'node:path';
import { renderFolder } from '../../generators/render/output.js';
import { findWavegateFolders } from '../../plugin/folder/find-folders.js';
import { load } from '../support/folder.js';
import { PROJECT } from '../support/cli.js';
import { firstLedger } from '../../generators/project/rollout.js';

describe('the examples', () => {
  for (const example of findWavegateFolders(join(PROJECT, 'examples'))) {
    it(`render ${example} for both syncers, with no warning`, () => {
      const project = load(join(PROJECT, 'examples', example));
      assert.deepEqual(project.warnings, []);
      const stateOf = (graph) => firstLedger(project, graph).state;
      for (const syncer of ['argocd', 'flux'] as const)
        assert.ok(renderFolder(project, { syncer, stateOf }).manifests.length > 0);
    });
  }
});
