import assert from 'node:assert/strict';
import { join } from 'node:path';
import { renderFolder } from '../../generators/render/output.js';
import { findWavegateFolders } from '../../plugin/folder/find-folders.js';
import { load } from '../support/folder.js';
import { PROJECT } from '../support/cli.js';

describe('the examples', () => {
  for (const example of findWavegateFolders(join(PROJECT, 'examples'))) {
    it(`render ${example} for both syncers, with no warning`, () => {
      const project = load(join(PROJECT, 'examples', example));
      assert.deepEqual(project.warnings, []);
      for (const syncer of ['argocd', 'flux'] as const)
        assert.ok(renderFolder(project, { syncer }).manifests.length > 0);
    });
  }
});
