import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { printYaml } from '../../../../plugin/yaml/print.js';
import { writeFiles } from '../../../support/cli.js';
import {
  assertRefused,
  exampleText,
  find,
  load,
  loadFrom,
  overlay,
  repository,
  TUNED,
  TUNING_FILE,
  warningsOf,
} from '../../../support/recipes.js';

const resultOf = (setup): any => load(setup).result;
const refOf = (setup, name) => resultOf(setup).componentRefs.find((ref) => ref.name === name);
const lastOverlay = (spec) => ({ 'overlays/last.yaml': overlay('last', { criteria: TUNED, ...spec }) });

describe('resolving a recipe', () => {
  it('applies overlays by specificity, parents first, and mixins after them', () => {
    const { metadata, constraints } = resultOf({});
    assert.deepEqual(metadata.appliedOverlays, ['base', 'eks', 'inference-dynamo', 'h100-eks-ubuntu']);
    assert.deepEqual(
      constraints.map(({ name }) => name),
      ['K8s.server.version', 'OS.release.ID'],
    );
  });

  it('normalises criteria, and accepts a value that only the data knows', () => {
    const files = { 'overlays/h200.yml': overlay('h200', { criteria: { accelerator: 'H200', nodes: 8 } }) };
    const criteria = { service: 'self-managed', accelerator: ' h200 ', os: 'AL2023', nodes: '8' };
    const result = resultOf({ files, recipe: { criteria } });
    assert.deepEqual(result.metadata.appliedOverlays, ['base', 'h200']);
    assert.deepEqual(result.criteria, {
      service: 'any',
      accelerator: 'h200',
      intent: 'any',
      os: 'amazonlinux',
      platform: 'any',
      nodes: 8,
    });
  });

  it('warns of each criterion that no applied overlay uses, and only of those', () => {
    assert.equal(warningsOf({}), '');
    const warnings = warningsOf({ recipe: { criteria: { service: 'eks', accelerator: 'h100' } } });
    assert.match(
      warnings,
      /^stack\/wavegate\.yaml:\d+: recipe\.criteria\.accelerator: no applied overlay uses accelerator: h100[^\n]*$/,
    );
  });

  it('replaces lists and top-level overrides, appends manifests, and lets nothing empty win', () => {
    const name = 'nodewright-customizations';
    const refs = [
      {
        name,
        overrides: { intent: 'training' },
        manifestFiles: ['more.yaml', TUNING_FILE],
        dependencyRefs: [],
        namespace: '',
      },
    ];
    assert.deepEqual(refOf({ refs, files: { 'more.yaml': '# Nothing yet.\n---\n' } }, name), {
      name,
      namespace: 'nodewright',
      type: 'Helm',
      source: '',
      overrides: { accelerator: 'h100', intent: 'training' },
      dependencyRefs: ['nodewright-operator'],
      manifestFiles: [TUNING_FILE, 'more.yaml'],
    });
    const files = {
      'overlays/eks.yaml': overlay('eks', { componentRefs: [{ name: 'cert-manager', overrides: { a: { x: 1 } } }] }),
    };
    assert.deepEqual(
      refOf({ files, refs: [{ name: 'cert-manager', overrides: { a: { y: 2 } } }] }, 'cert-manager').overrides,
      { a: { y: 2 } },
    );
  });

  it('lets a mixin add a component, or manifests to one, but override nothing', () => {
    const withMixin = (spec) => ({
      files: {
        ...lastOverlay({ mixins: ['extra'] }),
        'mixins/extra.yaml': overlay('extra', spec, 'RecipeMixin'),
        'm.yaml': '',
      },
    });
    const added = { name: 'kueue', source: 'oci://example.com/charts', version: '1.0.0' };
    const setup = withMixin({ componentRefs: [added, { name: 'cert-manager', manifestFiles: ['m.yaml'] }] });
    assert.ok(resultOf(setup).deploymentOrder.includes('kueue'));
    assert.deepEqual(refOf(setup, 'cert-manager').manifestFiles, ['m.yaml']);
    assertRefused(
      withMixin({ componentRefs: [{ name: 'cert-manager', version: 'v2' }] }),
      /mixins\/extra\.yaml:\d+: .*sets cert-manager/,
    );
    assertRefused(withMixin({ constraints: [{ name: 'OS.release.ID', value: 'rhel' }] }), /sets OS\.release\.ID/);
  });

  it('lays further directories over the data, by path and by registry entry', () => {
    const top = writeFiles(repository({ recipe: { layers: ['site'] } }), {
      'stack/site/registry.yaml': printYaml({
        components: [{ name: 'cert-manager', helm: { defaultRepository: 'https://mirror.example.com' } }],
      }),
      'stack/site/components/cert-manager/values.yaml': 'replicaCount: 3',
      'stack/site/overlays/site.yaml': overlay('site', { criteria: { service: 'any' } }),
    });
    const recipe = loadFrom(top);
    const { repoURL, helm } = find(recipe.render('argocd'), 'Application', 'cert-manager').spec.source;
    assert.deepEqual([repoURL, helm.valuesObject], ['https://mirror.example.com', { replicaCount: 3 }]);
    assert.equal((recipe.result as any).metadata.appliedOverlays[1], 'site');
  });

  it('renders its own RecipeResult as it renders the criteria, whether named or just found', () => {
    const direct = load();
    for (const file of ['recipe.yaml', undefined]) {
      const top = writeFiles(repository({ recipe: { criteria: undefined, file } }), {
        'stack/recipe.yaml': printYaml(direct.result),
      });
      assert.deepEqual(loadFrom(top).render('argocd'), direct.render('argocd'));
    }
    const both = writeFiles(repository(), { 'stack/recipe.yaml': printYaml(direct.result) });
    assert.throws(() => loadFrom(both), /keep either the criteria or that RecipeResult/);
  });

  it('gives the same output for files as people save them', () => {
    const expected = JSON.stringify(load().render('flux'));
    const values = 'components/gpu-operator/values.yaml';
    const paths = [
      'registry.yaml',
      'overlays/base.yaml',
      values,
      TUNING_FILE,
      'components/gpu-operator/manifests/kernel-modules.yaml',
    ];
    const resaved = (change) => Object.fromEntries(paths.map((path) => [path, change(exampleText(path))]));
    const driver = { kernelModuleConfig: { name: 'kernel-modules' }, version: '580.105.08' };
    for (const files of [
      resaved((text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`),
      resaved((text) => Buffer.from(`\uFEFF${text}`, 'utf16le')),
      resaved((text) => `---\n# A comment.\n---\n${text}\n---\n`),
      { [values]: JSON.stringify({ dcgmExporter: { enabled: true }, driver }, undefined, '\t') },
      { [values]: `dcgmExporter: &on {enabled: true}\ndriver: {<<: ${JSON.stringify(driver)}, rdma: *on}` },
    ]) {
      assert.equal(JSON.stringify(load({ files }).render('flux')), expected);
    }
  });

  const REFUSED: [string, any, ...RegExp[]][] = [
    ['no criteria', { recipe: { criteria: { service: 'any' } } }, /name at least one criterion/],
    [
      'bad criteria',
      { recipe: { criteria: { service: 'ekz', gpu: 'h100', nodes: 1.5 } } },
      /unknown value "ekz": use eks/,
      /criteria\.gpu: unknown criterion/,
      /nodes: expected a whole/,
    ],
    ['a section without a recipe', { recipe: { criteria: undefined } }, /names no recipe/],
    ['criteria without data', { recipe: { data: undefined } }, /recipe\.data: a recipe needs a data directory/],
    ['a data directory that is not there', { recipe: { data: '../typo' } }, /recipe\.data: typo is not a folder/],
    ['a folder that is no data directory', { recipe: { data: '../data/overlays' } }, /no registry\.yaml/],
    ['a data directory outside the root', { recipe: { data: '../..' } }, /outside the root/],
    [
      'a dependency cycle',
      { refs: [{ name: 'cert-manager', dependencyRefs: ['dynamo-platform'] }] },
      /last\.yaml:\d+: .*cycle: cert-manager -> dynamo-platform -> gpu-operator -> cert-manager/,
    ],
    [
      'a component that depends on itself',
      { refs: [{ name: 'dynamo-crds', dependencyRefs: ['dynamo-crds'] }] },
      /cycle: dynamo-crds -> dynamo-crds/,
    ],
    [
      'an unknown dependency',
      { refs: [{ name: 'cert-manager', dependencyRefs: ['ghost'] }] },
      /dependencyRefs\[0\]: .*unknown component "ghost"/,
    ],
    ['an unknown component', { refs: [{ name: 'gpu-operater', version: 'v1' }] }, /unknown component "gpu-operater"/],
    ['a name that is a path', { refs: [{ name: '../x' }] }, /not a release name/],
    ['a chart without a version', { refs: [{ name: 'x', source: 'https://example.com' }] }, /x has no version/],
    [
      'a version that YAML reads as a number',
      { refs: [{ name: 'cert-manager', version: 1.2 }] },
      /version: .*put it in quotes/,
    ],
    ['a missing parent', { files: lastOverlay({ base: 'ghost' }) }, /spec\.base: no overlay is named "ghost"/],
    [
      'overlays in a loop',
      { files: { ...lastOverlay({ base: 'loop' }), 'overlays/loop.yaml': overlay('loop', { base: 'last' }) } },
      /last -> loop -> last/,
    ],
    [
      'two overlays of one name',
      { files: { 'overlays/copy.yaml': overlay('eks', {}) } },
      /copy\.yaml is also named eks/,
    ],
    [
      'an overlay whose kind is mistyped',
      { files: { 'overlays/x.yaml': overlay('x', {}, 'recipemetadata') } },
      /x\.yaml:1: kind: expected RecipeMetadata/,
    ],
    [
      'a tuning whose kind is mistyped',
      { files: { [TUNING_FILE]: exampleText(TUNING_FILE).replace('kind: NodeWright', 'kind: Nodewright') } },
      /has no kind Nodewright/,
    ],
    [
      'a tuning in the other API group',
      { files: { [TUNING_FILE]: exampleText(TUNING_FILE).replace('kind: NodeWright', 'kind: Skyhook') } },
      /has no kind Skyhook/,
    ],
    ['an unknown mixin', { files: lastOverlay({ mixins: ['ghost'] }) }, /unknown mixin "ghost"/],
    [
      'missing files, all at once',
      {
        refs: [
          { name: 'cert-manager', valuesFile: 'a.yaml' },
          { name: 'dynamo-crds', manifestFiles: ['b.yaml'] },
        ],
      },
      /last\.yaml:\d+: .*valuesFile: a\.yaml is not in the data directory/,
      /b\.yaml is not in/,
    ],
    [
      'a values file that is a list',
      { files: { 'components/cert-manager/values.yaml': '- a' } },
      /values\.yaml:1: expected a map/,
    ],
    [
      'a values file that is not YAML',
      { files: { 'components/cert-manager/values.yaml': 'a: [' } },
      /values\.yaml:\d: a quote or bracket is still open/,
    ],
    [
      'a path that leaves the data',
      { refs: [{ name: 'cert-manager', valuesFile: '../stack/wavegate.yaml' }] },
      /leads outside the data directory/,
    ],
    [
      'an absolute path',
      { refs: [{ name: 'cert-manager', manifestFiles: ['/registry.yaml'] }] },
      /leads outside the data directory/,
    ],
    [
      'a manifest without a name',
      { files: { [TUNING_FILE]: 'apiVersion: v1\nkind: Secret\nmetadata: {}' } },
      /tuning\.yaml:3: metadata\.name: missing/,
    ],
  ];
  for (const [title, setup, ...messages] of REFUSED) it(`refuses ${title}`, () => assertRefused(setup, ...messages));

  it('refuses a symlink that leaves the data directory', () => {
    const top = repository({ refs: [{ name: 'cert-manager', valuesFile: 'components/link.yaml' }] });
    symlinkSync(join(top, 'stack/wavegate.yaml'), join(top, 'data/components/link.yaml'));
    assert.throws(() => loadFrom(top), /link\.yaml leads outside the data directory/);
  });
});
