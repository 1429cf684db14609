import assert from 'node:assert/strict';
import { formatDiagnostic } from '../../../generators/base/diagnostics.js';
import { loadProject } from '../../../plugin/folder/load-project.js';
import { tempFolder } from '../../support/cli.js';
import { graphYaml } from '../../support/graph-yaml.js';

describe("Kustomize's images, on a v1alpha1 graph", () => {
  const entry = (fields) => `images: [{name: registry.example.com/runtime, ${fields}}]\n`;
  function build(overlay, { base = '', fields = '' } = {}) {
    const cwd = tempFolder({
      'base/graph.yaml': graphYaml('chat'),
      'base/kustomization.yaml': `resources: [graph.yaml]\n${base}`,
      'app/kustomization.yaml': `resources: [../base]\n${overlay}`,
      'app/fields.yaml': fields,
    });
    const { graphs, warnings } = loadProject('app', { cwd });
    const { workers }: any = graphs[0]!.source!.workerSource;
    return { image: workers.worker.main.image, warning: warnings.map(formatDiagnostic).join('\n') };
  }

  it('warn that they do nothing, with settings that make them work', () => {
    const { image, warning } = build(entry('newTag: 1.4.0'), { base: entry('newTag: 1.3.0') });
    assert.equal(image, 'registry.example.com/runtime:1.3.0');
    assert.match(warning, /^app\/kustomization.yaml:2: images\[0\]: does not reach a v1alpha1 graph/);
    const fields = /"(images: .*)"/.exec(warning)![1];
    const mended = build(`${entry('newTag: 1.4.0')}configurations: [fields.yaml]`, { fields });
    assert.deepEqual(mended, { image: 'registry.example.com/runtime:1.4.0', warning: '' });
  });

  it('warn of a new name in a base too, and not of an image that is as asked', () => {
    assert.match(
      build('', { base: entry('newName: mirror.example.com/runtime') }).warning,
      /^base\/kustomization.yaml:2/,
    );
    assert.equal(build(entry('newTag: 1.3.0')).warning, '');
  });
});
