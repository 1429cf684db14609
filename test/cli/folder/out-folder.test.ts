import assert from 'node:assert/strict';
import { join } from 'node:path';
import { isOutFolder, writeOutFolder } from '../../../plugin/folder/out-folder.js';
import { parseDocuments } from '../../../plugin/yaml/parse.js';
import { run, tempFolder } from '../../support/cli.js';

const role = (name, apiVersion = 'a/v1') => ({ apiVersion, kind: 'Role', metadata: { name, namespace: 'llm' } });

async function built(dir) {
  const { code, stdout, stderr } = await run('kustomize', ['build', dir]);
  assert.equal(code, 0, stderr);
  return new Set(parseDocuments(stdout, dir).map(({ value }) => value));
}

describe('writeOutFolder', () => {
  it('writes what kustomize builds back, whatever the names, and keeps subfolders apart', async () => {
    const dir = join(tempFolder(), 'new/out');
    const objects = [role('a'), role('a', 'b/v1'), role('A'), role('system:a'), role('../../a'), role('a'.repeat(253))];
    writeOutFolder(dir, objects, { 'parts/one': [role('b')] });
    assert.deepEqual(await built(dir), new Set(objects));
    assert.deepEqual(await built(join(dir, 'parts/one')), new Set([role('b')]));
    assert.ok(isOutFolder(dir));
    writeOutFolder(dir, []);
    assert.deepEqual(await built(dir), new Set());
  });
});
