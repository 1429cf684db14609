import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isOutFolder, writeOutFolder } from '../../../../plugin/folder/out-folder.js';
import { tempFolder } from '../../../support/cli.js';

const role = (name, apiVersion = 'a/v1') => ({ apiVersion, kind: 'Role', metadata: { name, namespace: 'llm' } });
const listing = (dir) => readdirSync(dir, { recursive: true }).sort();

describe('writeOutFolder', () => {
  it("removes its own stale files, and neither a user's nor another render's", () => {
    const dir = tempFolder({ 'README.md': '', 'mine.yaml': 'a: 1' });
    writeOutFolder(`${dir}/`, [role('a'), role('b')], { gone: [role('c')] });
    writeOutFolder(join(dir, 'other'), []);
    copyFileSync(join(dir, 'role_llm_b.yaml'), join(dir, 'copy.yaml'));
    writeOutFolder(dir, [role('a')]);
    const left = ['README.md', 'copy.yaml', 'kustomization.yaml', 'mine.yaml', 'other', 'other/kustomization.yaml'];
    assert.deepEqual(listing(dir), [...left, 'role_llm_a.yaml']);
  });

  it("writes nothing where it would overwrite a user's file", () => {
    const dir = tempFolder({ 'kustomization.yaml': 'resources: []' });
    assert.throws(() => writeOutFolder(dir, [role('a')]), /kustomization\.yaml: Wavegate did not write this/);
    assert.deepEqual(listing(dir), ['kustomization.yaml']);
    assert.equal(readFileSync(join(dir, 'kustomization.yaml'), 'utf8'), 'resources: []');
    assert.ok(!isOutFolder(dir));
  });

  it('does not write through a symlink', () => {
    const [dir, elsewhere] = [tempFolder(), tempFolder()];
    symlinkSync(elsewhere, join(dir, 'part'));
    assert.throws(() => writeOutFolder(dir, [], { part: [role('a')] }), /leads outside/);
    symlinkSync(join(elsewhere, 'a.yaml'), join(dir, 'role_llm_a.yaml'));
    assert.throws(() => writeOutFolder(dir, [role('a')]), /did not write this/);
    assert.deepEqual(listing(elsewhere), []);
  });
});
