import assert from 'node:assert/strict';
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../support/cli.js';
import { configMap, GRAPH, read, readIn } from '../../support/samples.js';

const BASE = { 'base/kustomization.yaml': 'resources: [graph.yaml]', 'base/graph.yaml': GRAPH };

function withPath(path, work) {
  const { PATH } = process.env;
  process.env.PATH = path;
  try {
    return work();
  } finally {
    process.env.PATH = PATH;
  }
}

/** The faults of the folder `repo/app`, which must be found without starting kustomize. */
function refusalOf(files) {
  const top = tempFolder({
    'bin/kustomize': '#!/bin/sh\n: > "$0.ran"',
    'outside/kustomization.yaml': '',
    'outside/a.env': '',
    ...files,
  });
  chmodSync(join(top, 'bin/kustomize'), 0o755);
  const { faults } = withPath(join(top, 'bin'), () => readIn(join(top, 'repo'), 'app', { root: '.' }));
  assert.ok(!existsSync(join(top, 'bin/kustomize.ran')), 'kustomize ran');
  return faults.join('\n');
}

describe('a source with a kustomization', () => {
  it('is what the real kustomize builds', () => {
    const { documents, faults, config }: any = read(
      {
        ...BASE,
        'prod/wavegate.yaml': 'soakSeconds: 5',
        'prod/unlisted.yaml': configMap('unlisted'),
        'prod/replicas.yaml': '- {op: replace, path: /spec/services/Worker/replicas, value: 8}',
        'prod/model.txt': 'qwen',
        'prod/kustomization.yml': `namePrefix: prod-
resources: [../base]
patches: [{path: replicas.yaml, target: {name: chat}}]
configMapGenerator: [{name: model, files: [name=model.txt], options: {disableNameSuffixHash: true}}]`,
      },
      'prod',
      { root: '.' },
    );
    assert.deepEqual([faults, config.soakSeconds], [[], 5]);
    const [model, graph, ...rest] = documents.map(({ manifest }) => manifest);
    assert.deepEqual(
      [model.data, graph.metadata.name, graph.spec.services.Worker.replicas, rest],
      [{ name: 'qwen' }, 'prod-chat', 8, []],
    );
  });

  it('may be a subfolder of a plain source', () => {
    assert.deepEqual(read({ ...BASE, 'base/patch.yaml': 'spec: {}', 'a.yaml': configMap('a') }).names, ['a', 'chat']);
  });

  it('is empty once it has no resources left', () => {
    for (const text of [
      'resources: []',
      'kind: Kustomization\nresources:\n#- graph.yaml',
      'namespace: a\nresources:',
    ]) {
      const { names, faults } = read({ 'kustomization.yaml': text, 'graph.yaml': GRAPH });
      assert.deepEqual([names, faults], [[], []]);
    }
  });

  it('is not empty when its resources are mistyped', () => {
    for (const text of ['resources: graph.yaml', 'resource: [graph.yaml]', 'resources: [{path: graph.yaml}]']) {
      assert.match(read({ 'kustomization.yaml': text, 'graph.yaml': GRAPH }).faults[0] ?? '', /kustomize build failed/);
    }
  });

  it('names the file and line of a broken or missing resource', () => {
    const files = { ...BASE, 'app/kustomization.yaml': 'resources:\n- ../base' };
    assert.match(read({ ...files, 'base/graph.yaml': `${GRAPH}kind: X` }, 'app').faults[0]!, /^base\/graph\.yaml:34: /);
    const missing = read({ ...files, 'base/kustomization.yaml': 'resources:\n- gone.yaml' }, 'app');
    assert.match(missing.faults[0]!, /^base\/kustomization\.yaml:2: resources\[0\]: no such file/);
  });

  it('reports bases that form a cycle', () => {
    const files = { 'a/kustomization.yaml': 'resources: [../b]', 'b/kustomization.yaml': 'resources: [../a]' };
    assert.match(read(files, 'a').faults[0]!, /cycle detected/);
  });

  it('says when kustomize is not installed', () => {
    assert.match(withPath(tempFolder(), () => read(BASE, 'base')).faults[0], /kustomize program is not on PATH/);
  });

  it("keeps a Secret's values out of kustomize's errors", () => {
    for (const text of [
      'secretGenerator: [{name: a, literals: [a=hunter2, hunter2]}]',
      'patches: [{patch: "stringData: {a: hunter2}"}]',
      'patches: [{patch: "[{op: add, path: /a, value: hunter2}]"}]',
      'secretGenerator: hunter2',
    ]) {
      const [fault] = read({ 'kustomization.yaml': text }).faults;
      assert.match(fault!, /kustomize build failed: \w+/);
      assert.doesNotMatch(fault!, /hunter2/);
    }
  });

  const URL = 'https://git.example.invalid/a.yaml';
  for (const text of [
    ...[URL, 'git@git.example.invalid:a/b', 'github.com/a/b?ref=v1', 'file:///a'].map((url) => `resources: ["${url}"]`),
    ...['bases', 'components', 'Resources', 'crds', 'transformers', 'patchesStrategicMerge'].map(
      (key) => `${key}: [${URL}]`,
    ),
    `patches: [{path: ${URL}}]`,
    `openapi: {path: ${URL}}`,
    `configMapGenerator: [{name: a, files: [key=${URL}]}]`,
    `transformers:\n- |\n  kind: PatchTransformer\n  path: ${URL}`,
    'transformers: [plugin.yaml]',
  ]) {
    it(`refuses, in a base, ${JSON.stringify(text)}`, () => {
      const refusal = refusalOf({
        'repo/app/kustomization.yaml': 'resources: [../base]',
        'repo/base/kustomization.yaml': text,
        'repo/base/plugin.yaml': `kind: PatchTransformer\npath: ${URL}`,
      });
      assert.match(refusal, /^base\/\w+\.yaml:\d: \S+: is remote/);
    });
  }

  for (const text of ['resources: [../../outside]', 'secretGenerator: [{name: a, envs: [../../outside/a.env]}]']) {
    it(`refuses to leave the root by ${text}`, () => {
      assert.match(refusalOf({ 'repo/app/kustomization.yaml': text }), /leads outside the root folder/);
    });
  }
});
