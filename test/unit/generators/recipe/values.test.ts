import assert from 'node:assert/strict';
import { assertRefused, find, load, render, valuesOf, warningsOf, waveOf } from '../../../support/recipes.js';

const withSet = (...set) => ({ flags: { set } });

describe("a component's values", () => {
  it('come from values.yaml, the valuesFile, overrides, recipe.set and --set, in that order', () => {
    const setup = {
      refs: [
        { name: 'gpu-operator', overrides: { driver: { version: 'overrides', a: 'overrides' }, dcgmExporter: null } },
      ],
      recipe: { set: ['gpu-operator:driver.a=config', 'gpuoperator:driver.b=config'] },
      ...withSet('gpuoperator:driver.b=flag'),
    };
    const { driver, dcgmExporter } = valuesOf(setup, 'gpu-operator');
    assert.deepEqual(driver, {
      kernelModuleConfig: { name: 'kernel-modules' },
      rdma: { enabled: true },
      version: 'overrides',
      a: 'config',
      b: 'flag',
    });
    assert.equal(dcgmExporter, null);
  });

  it('ignore values.yaml when no valuesFile is named', () => {
    assert.deepEqual(valuesOf({ files: { 'components/dynamo-crds/values.yaml': 'a: 1' } }, 'dynamo-crds'), {});
  });

  it('are typed as AICR types them, with a warning where that changes the text', () => {
    const written = {
      a: 'true',
      b: 'True',
      c: '007',
      d: '1.30',
      e: '580.105.08',
      f: 'null',
      g: 'x=y:z',
      h: 'p,q',
      i: '-4',
    };
    const setup = withSet(
      Object.entries(written)
        .map(([key, value]) => `dynamo-crds:${key}=${value}`)
        .join(','),
    );
    assert.deepEqual(valuesOf(setup, 'dynamo-crds'), { ...written, a: true, c: 7, d: 1.3, i: -4 });
    assert.deepEqual(warningsOf(setup).match(/the number [\d.]+/g), ['the number 7', 'the number 1.3']);
  });

  it('take __proto__ for a key like any other', () => {
    assert.equal(
      JSON.stringify(valuesOf(withSet('dynamo-crds:__proto__.x=1'), 'dynamo-crds')),
      '{"__proto__":{"x":1}}',
    );
    assert.equal(({} as any).x, undefined);
  });

  it('say so when a setting has no effect', () => {
    const setup = withSet(
      'gpuoperator:driver.version.major=1',
      'gpuoperator:operator.tolerations=none',
      'dynamo:enabled=no',
    );
    assert.equal(warningsOf(setup).match(/ignored/g)!.length, 3);
    assert.deepEqual(render(setup), render());
  });

  it('get selectors and tolerations where the registry says, and tolerate everything by default', () => {
    const recipe = {
      systemNodeSelector: { pool: 'system' },
      systemNodeTolerations: ['a=b:NoSchedule', 'c:NoExecute'],
      nodes: 8,
      workloadSelector: { job: 'train' },
    };
    const tolerations = [
      { key: 'a', operator: 'Equal', value: 'b', effect: 'NoSchedule' },
      { key: 'c', operator: 'Exists', effect: 'NoExecute' },
    ];
    const { operator, daemonsets } = valuesOf({ recipe }, 'gpu-operator');
    assert.deepEqual(operator, { nodeSelector: { pool: 'system' }, tolerations });
    assert.deepEqual(daemonsets, { tolerations: [{ operator: 'Exists' }] });
    assert.equal(valuesOf({ recipe }, 'nodewright-operator').estimatedNodeCount, 8);
    const { spec } = find(render({ recipe }), 'NodeWright');
    assert.deepEqual(
      [spec.nodeSelectors, spec.podNonInterruptLabels],
      [{ matchLabels: { pool: 'gpu' } }, { matchLabels: { job: 'train' } }],
    );
  });

  it('warn when tuning would reach every node', () => {
    assert.match(
      warningsOf({ recipe: { acceleratedNodeSelector: undefined } }),
      /every node.*set recipe\.acceleratedNodeSelector/,
    );
  });

  it('leave out a disabled component, but keep the order that ran through it', () => {
    const refs = [{ name: 'gpu-operator', overrides: { enabled: false } }];
    const output = render({ refs });
    assert.equal(find(output, 'Application', 'gpu-operator'), undefined);
    assert.ok(waveOf(find(output, 'Application', 'dynamo-platform')) > waveOf(find(output, 'Job')));
    const { dependsOn } = find(render({ refs }, 'flux'), 'Kustomization', 'dynamo-platform').spec;
    assert.deepEqual(
      dependsOn.map(({ name }) => name),
      ['cert-manager', 'dynamo-crds', 'nodewright-customizations', 'wavegate-gate'],
    );
    assert.ok((load({ refs }).result as any).deploymentOrder.includes('gpu-operator'));
    assert.equal(valuesOf({ refs, ...withSet('gpuoperator:enabled=T') }, 'gpu-operator').enabled, true);
  });

  it('are refused when a setting is malformed or names no component of the recipe', () => {
    assertRefused(
      withSet(
        'ghost:a=1',
        'gpuoperator:a',
        'gpuoperator:a=',
        'gpuoperator:a..b=1',
        'gpuoperator:env[0].name=x',
        'dynamo:id=12345678901234567890',
      ),
      /--set: ghost:a=1: unknown component "ghost": this recipe has cert-manager, /,
      /gpuoperator:a: write component/,
      /gpuoperator:a=: write component/,
      /a\.\.b=1: write component/,
      /no list indexes/,
      /too large/,
    );
    assertRefused({ recipe: { set: ['ghost:a=1'] } }, /wavegate\.yaml:\d+: recipe\.set\[0\]: ghost/);
    assertRefused({ recipe: { systemNodeTolerations: ['a=b'] } }, /systemNodeTolerations\[0\]: "a=b" is not a taint/);
    assertRefused(
      { recipe: { criteria: { service: 'eks' } }, ...withSet('certmanager:enabled=false,gpuoperator:enabled=0') },
      /no enabled component/,
    );
  });
});
