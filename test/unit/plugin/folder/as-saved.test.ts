import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { renderFolder } from '../../../../generators/render/output.js';
import { loadProject } from '../../../../plugin/folder/load-project.js';
import { printManifests, printYaml } from '../../../../plugin/yaml/print.js';
import { PROJECT, tempFolder } from '../../../support/cli.js';
import { GRAPH } from '../../../support/samples.js';
import { ANY_FILE, exported, valueOf } from '../../../support/saved-forms.js';
const example = (path) => readFileSync(join(PROJECT, 'examples', path), 'utf8');
const DATA = join(PROJECT, 'examples/aicr-data');

/** The output names the generation, so equal output means an equal id. */
function rendered(files) {
  const { manifests } = renderFolder(loadProject(tempFolder(files)), { syncer: 'argocd' });
  return printManifests(manifests, 'yaml');
}

const ANY_GRAPH = {
  'the output of kubectl get': exported,
  'a typed list': (text) => printYaml({ apiVersion: 'v1', kind: 'DynamoGraphDeploymentList', items: [valueOf(text)] }),
  'blank fields': (text) => text.replace('\nspec:\n', '\n  labels:\nstatus:\nspec:\n  annotations: ~\n'),
};

const THIS_GRAPH = {
  'an octal mode': (text) => text.replace('420', '0644'),
  'a YAML 1.1 boolean': (text) => text.replace('hostIPC: true', 'hostIPC: yes'),
  'a bare GPU count': (text) => text.replace('gpu: "1"', 'gpu: 1'),
  'a bracket closed under its key': (text) =>
    text.replace('[sh, -c]', '[\n            sh,\n            -c,\n          ]'),
  'an anchor and a merge key': (text) =>
    text.replace('mainContainer:', 'mainContainer: &main').replace(/image: .*(?=\n +command)/, '<<: *main'),
};

describe('files as people save them', () => {
  const stack = example('gpu-stack/wavegate.yaml').replace('../aicr-data', DATA);
  const result = () => printYaml(loadProject(tempFolder({ 'wavegate.yaml': stack })).recipe!.result);
  const SAMPLES = [
    ['a v1alpha1 graph', 'graph.yaml', () => GRAPH, {}, { ...ANY_FILE, ...ANY_GRAPH, ...THIS_GRAPH }],
    ['a v1beta1 graph', 'graph.yml', () => example('chat/graph.yaml'), {}, { ...ANY_FILE, ...ANY_GRAPH }],
    [
      "a graph's settings",
      'wavegate.yaml',
      () => example('disaggregated/wavegate.yaml'),
      { 'g.yaml': GRAPH },
      ANY_FILE,
    ],
    ["a recipe's settings", 'wavegate.yaml', () => stack, {}, ANY_FILE],
    ['a RecipeResult', 'recipe.yaml', result, { 'wavegate.yaml': stack.replace(/ +criteria:.*\n/, '') }, ANY_FILE],
  ] as const;

  for (const [sample, file, textOf, others, forms] of SAMPLES) {
    describe(sample, () => {
      let text, clean;
      before(() => (clean = rendered({ ...others, [file]: (text = textOf()) })));
      for (const [form, save] of Object.entries(forms)) {
        it(`renders the same with ${form}`, () => {
          assert.notEqual(save(text), text);
          assert.equal(rendered({ ...others, [file]: save(text) }), clean);
        });
      }
    });
  }
});
