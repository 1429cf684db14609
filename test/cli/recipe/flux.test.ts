import assert from 'node:assert/strict';
import { basename, join } from 'node:path';
import { writeOutFolder } from '../../../plugin/folder/out-folder.js';
import { parseDocuments } from '../../../plugin/yaml/parse.js';
import { printYaml } from '../../../plugin/yaml/print.js';
import { run, tempFolder } from '../../support/cli.js';
import { find, load, TUNING_FILE, WITH_MANIFESTS } from '../../support/recipes.js';

describe("a recipe's output for Flux", () => {
  it("is built by the real flux from each Kustomization's path, with nulls and shell variables intact", async () => {
    const script = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: script}\ndata: {run: "echo ${HOME}"}';
    const output: any = load({ ...WITH_MANIFESTS, files: { ...WITH_MANIFESTS.files, [TUNING_FILE]: script } }).render(
      'flux',
      'out',
    );
    const top = tempFolder();
    writeOutFolder(join(top, 'out'), output.manifests, output.subfolders);
    for (const name of ['cert-manager', 'nodewright-customizations']) {
      const { spec, ...rest } = find(output, 'Kustomization', name);
      const file = join(
        tempFolder({ 'ks.yaml': printYaml({ ...rest, spec: { ...spec, postBuild: { substitute: { A: 'b' } } } }) }),
        'ks.yaml',
      );
      const built = await run(
        'flux',
        ['build', 'kustomization', name, '--path', spec.path, '--kustomization-file', file, '--dry-run'],
        { cwd: top },
      );
      const bodiesOf = (objects) => Object.fromEntries(objects.map(({ kind, spec, data }) => [kind, spec ?? data]));
      assert.deepEqual(
        bodiesOf(parseDocuments(built.stdout, 'flux').map(({ value }) => value)),
        bodiesOf(output.subfolders[basename(spec.path)]),
        built.stderr,
      );
    }
  });
});
