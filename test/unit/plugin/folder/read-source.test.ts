import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { findWavegateFolders } from '../../../../plugin/folder/find-folders.js';
import { writeOutFolder } from '../../../../plugin/folder/out-folder.js';
import { tempFolder } from '../../../support/cli.js';
import { configMap, GRAPH, read, readIn } from '../../../support/samples.js';

describe('readSource', () => {
  it('reads a folder and its subfolders in name order', () => {
    const { names, faults, documents } = read({
      'b.yml': `${configMap('b')}---\n${configMap('c')}`,
      'a/deep/x.YAML': configMap('a'),
      'd.json': '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "d"}}',
    });
    assert.deepEqual([names, faults], [['a', 'b', 'c', 'd'], []]);
    assert.equal(documents[0]!.origin.file, 'a/deep/x.YAML');
  });

  it("passes over other tools' files, backups, other Wavegate folders, recipe data and its own output", () => {
    const folder = tempFolder({
      'wavegate.yaml': 'recipe: {data: aicr}',
      'graph.yaml': GRAPH,
      ...Object.fromEntries(
        ['graph.yaml~', 'graph.yaml.bak', 'graph.yaml.orig', '#graph.yaml#', '._graph.yaml', '.git/x.yaml'].map(
          (name) => [name, GRAPH],
        ),
      ),
      'README.md': `# Chat\n${GRAPH}`,
      'values.yaml': 'kind: Deployment\nreplicaCount: 2\nimage: {tag: latest}',
      'Chart.yaml': 'apiVersion: v2\nname: chat\nversion: 1.0.0',
      'patch.json': '[{"op": "remove", "path": "/spec"}]',
      'empty.yaml': '',
      'team/wavegate.yaml': '',
      'team/graph.yaml': GRAPH,
      'recorded/.wavegate/x/state.json': '{}',
      'recorded/graph.yaml': GRAPH,
      'aicr/overlay.yaml': 'kind: {{ broken',
    });
    writeOutFolder(join(folder, 'rendered'), [{ apiVersion: 'v1', kind: 'Service', metadata: { name: 'out' } }]);
    const { names, faults, warnings } = readIn(folder);
    assert.deepEqual([names, faults, warnings], [['chat'], [], []]);
    assert.deepEqual(findWavegateFolders(folder), ['.', 'recorded', 'team']);
  });

  it('still reads the manifests in a folder that was also given as --out', () => {
    const folder = tempFolder({ 'a.yaml': configMap('a'), 'sub/b.yaml': configMap('b') });
    for (const out of [folder, join(folder, 'sub')]) writeOutFolder(out, [readIn(folder).documents[0]!.manifest]);
    assert.deepEqual(readIn(folder).names, ['a', 'b']);
  });

  it('warns of what it cannot read and takes for no manifest', () => {
    const { faults, warnings } = read({
      'values.yaml': 'image: {{ .image }}',
      'chart/Chart.yaml': 'apiVersion: v2',
      'chart/templates/a.yaml': 'kind: {{ .kind }}',
    });
    assert.deepEqual(faults, []);
    assert.match(warnings.join('\n'), /^chart\/templates: skipped.*\nvalues\.yaml:1: skipped/);
  });

  for (const [what, text, fault] of [
    ['no kind', GRAPH.replace(/^kind.*\n/m, ''), /^x\.yaml:1: kind: missing/],
    ['no apiVersion', GRAPH.replace(/^apiVersion.*\n/, ''), /^x\.yaml:1: apiVersion: missing/],
    ['neither', 'metadata: {name: a}\ndata: {}', /^x\.yaml:1: apiVersion: missing/],
    ['no name', GRAPH.replace('name: chat', 'generateName: chat-'), /^x\.yaml:3: metadata\.name: missing/],
    ['only its first line', 'kind: Service', /apiVersion: missing/],
    ['a stray document mark', GRAPH.replace('    Worker:', '---\n    Worker:'), /^x\.yaml:15: apiVersion: missing/],
    ['conflict marks', `<<<<<<< HEAD\n${GRAPH}=======\n${GRAPH}>>>>>>> main\n`, /^x\.yaml:1: a merge conflict's mark/],
    ['a forgotten document mark', GRAPH + GRAPH, /^x\.yaml:34: this key appears twice/],
    ['no space after its colons', 'apiVersion:v1\nkind:Service', /^x\.yaml:1: not a Kubernetes object/],
    ['a bare list around it', '- apiVersion: v1\n  kind: Service', /^x\.yaml:1: not a Kubernetes object/],
    ['a number for a label', `${configMap('a')}  labels: {v: 1}`, /^x\.yaml:5: metadata\.labels\.v: .*in quotes/],
    ['a broken item', 'apiVersion: v1\nkind: List\nitems:\n- kind: A\n  metadata: {name: a}', /^x\.yaml:4: apiVersion/],
    ['nothing readable left', 'a: [b', /^x\.yaml:\d: /],
    ['a template in it', GRAPH.replace('chat', '{{ .name }}'), /^x\.yaml:\d: .*template/],
    ['Latin-1 text', Buffer.from(`# caf\xe9\n${GRAPH}`, 'latin1'), /^x\.yaml: not UTF-8/],
    [
      'a Git LFS pointer in its place',
      'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n',
      /^x\.yaml:1: not a K/,
    ],
  ] as const) {
    it(`never skips a manifest with ${what}`, () => {
      assert.match(read({ 'a.yaml': configMap('a'), 'x.yaml': text }).faults[0] ?? '', fault);
    });
  }

  it('takes a named file for manifests, whatever its name, with the settings beside it', () => {
    const files = { 'a/graph.txt': GRAPH, 'a/values.yaml': 'x: 1', 'a/wavegate.yaml': 'namespace: llm' };
    const { names, config } = read(files, 'a/graph.txt');
    assert.deepEqual([names, config.namespace], [['chat'], 'llm']);
    assert.match(read(files, 'a/values.yaml').faults[0]!, /^a\/values\.yaml:1: apiVersion: missing/);
    assert.throws(() => read(files, 'a/wavegate.yaml'), /name its folder instead/);
    assert.throws(() => read(files, 'b'), { name: 'InputError', message: 'b: no such file or directory' });
  });

  it('hands over a RecipeResult apart from the objects', () => {
    const { names, faults, recipeResults } = read({ 'r.yaml': 'kind: RecipeResult\napiVersion: a/v1\nmetadata: {}' });
    assert.deepEqual([names, faults, recipeResults.map(({ origin }) => origin.file)], [[], [], ['r.yaml']]);
  });

  it("keeps the nulls in other kinds' bodies, and a graph's blank component", () => {
    const [release, graph]: any[] = read({
      'a.yaml': 'apiVersion: a/v1\nkind: HelmRelease\nmetadata: {name: a, labels: }\nspec: {values: {probe: null}}',
      'b.yaml': `${GRAPH}    Blank:\n`,
    }).documents.map(({ manifest }) => manifest);
    assert.deepEqual([release.metadata, release.spec], [{ name: 'a' }, { values: { probe: null } }]);
    assert.equal(graph.spec.services.Blank, null);
  });

  for (const kind of ['kind: RecipeResults', 'kind: reciperesult', 'kind: Recipe', 'kind: ""', 'kind:', '']) {
    it(`names the kind as the fault of a recipe with ${kind || 'no kind'}`, () => {
      for (const head of ['apiVersion: aicr.nvidia.com/v1alpha1\nmetadata: {version: v1}\n', '']) {
        const { faults } = read({ 'recipe.yaml': `${kind}\n${head}componentRefs: [{name: a}]\n` });
        assert.match(faults.join('\n'), /^recipe.yaml:[12]: kind: this looks like a recipe: write kind: RecipeResult$/);
      }
    });
  }

  describe('settings', () => {
    it('are the defaults without a file, with an empty one, and for blank fields', () => {
      const { config, configOrigin } = read({});
      assert.deepEqual([config.target, configOrigin], ['native', undefined]);
      for (const text of ['', '# none\n', 'env:\nsoakSeconds:\n']) {
        const source = read({ 'wavegate.yaml': text });
        assert.deepEqual([source.config, source.configOrigin?.file, source.faults], [config, 'wavegate.yaml', []]);
      }
    });

    it('can come from another file', () => {
      const files = { 'wavegate.yaml': 'namespace: a', 'prod.yaml': 'namespace: b', 'g.yaml': GRAPH };
      const { config, names } = read(files, '.', { config: 'prod.yaml' });
      assert.deepEqual([config.namespace, names], ['b', ['chat']]);
    });

    it('have their faults listed with those of the manifests', () => {
      const { faults } = read({ 'wavegate.yaml': 'version: 1\nsoak: 3', 'a.yaml': 'kind: [' });
      assert.match(faults.join('\n'), /^wavegate\.yaml:2: soak: unknown field.*\na\.yaml:1: /);
      assert.match(read({ 'wavegate.yaml': 'version: 1\n---\nnamespace: a' }).faults[0]!, /:3: a second document/);
    });

    it('are not ignored under a name that is nearly right', () => {
      for (const name of ['wavegate.yml', 'Wavegate.yaml', 'wavegate.json', '.wavegate.yaml']) {
        const { faults } = read({ [name]: '{"namespace": "a"}' });
        assert.deepEqual(faults, [`${name}: settings are read from wavegate.yaml only: rename this file`]);
      }
    });
  });

  describe('symlinks', () => {
    function linked(links) {
      const top = tempFolder({
        'outside/a.yaml': configMap('outside'),
        'repo/common/b.yaml': configMap('b'),
        'repo/app/g.yaml': GRAPH,
      });
      for (const [name, target] of Object.entries<string>(links)) symlinkSync(target, join(top, 'repo/app', name));
      return join(top, 'repo');
    }

    it('are followed inside the root, each target once', () => {
      const repo = linked({ common: '../common', loop: '.', 'same.yaml': 'g.yaml', notes: 'gone' });
      const { names, faults } = readIn(repo, 'app', { root: '.' });
      assert.deepEqual([names, faults], [['b', 'chat'], []]);
    });

    for (const [name, target] of [
      ['a.yaml', '../../outside/a.yaml'],
      ['a', '../../outside'],
      ['wavegate.yaml', '../../outside/a.yaml'],
    ]) {
      it(`are refused when ${name} leaves the root`, () => {
        const { names, faults } = readIn(linked({ [name!]: target }), 'app', { root: '.' });
        assert.deepEqual(names, ['chat']);
        assert.match(faults.join('\n'), new RegExp(`^app/${name}: leads outside the root folder[^\n]*$`));
      });
    }

    it('are a fault when a manifest is missing behind one', () => {
      assert.deepEqual(readIn(linked({ 'a.yaml': 'gone.yaml' }), 'app').faults, [
        'app/a.yaml: no such file or directory',
      ]);
    });

    it('do not let the path itself leave the root', () => {
      const repo = linked({ out: '../../outside' });
      for (const path of ['../outside', 'app/out', 'app/out/a.yaml']) {
        assert.throws(() => readIn(repo, path, { root: '.' }), /leads outside the root folder/);
      }
    });
  });
});
