import assert from 'node:assert/strict';
import { printYaml } from '../../../plugin/yaml/print.js';
import { PROJECT, tempFolder, wavegate } from '../../support/cli.js';
import { EXAMPLE_DATA, load, repository, TAINT_PATH } from '../../support/recipes.js';

describe('wavegate recipe, and render of a recipe', () => {
  it('prints the example as a RecipeResult that render takes back, with no wavegate.yaml', async () => {
    const printed = await wavegate(['recipe', 'examples/gpu-stack', '-o', 'json'], { cwd: PROJECT });
    assert.deepEqual([printed.code, printed.stderr, JSON.parse(printed.stdout)], [0, '', load().result]);
    const flags = [
      '--data',
      EXAMPLE_DATA,
      '--set',
      'gpuoperator:driver.version=590.1.1',
      '--workload-gate',
      'mine:NoSchedule',
    ];
    const { code, stdout, stderr } = await wavegate(['render', '-', ...flags], { input: printed.stdout });
    assert.equal(code, 0, stderr);
    assert.match(stdout, /runtimeRequiredTaint: mine:NoSchedule[^]*kind: Job[^]*version: 590\.1\.1/);
    assert.match(stderr, /warning: no registry has the gate Job's image/);
  });

  it('V4: exits 2 with nothing on stdout for bad input', async () => {
    const cwd = repository();
    const saved = tempFolder({ 'recipe.yaml': printYaml(load().result) });
    for (const [args, message] of [
      [['render', 'stack', '--set', `nodewright:${TAINT_PATH}=foo bar=true:NoSchedule`], /is not a taint/],
      [['recipe', 'stack', '--set', 'tuning:enabled=false', '--workload-gate', 'a:NoSchedule'], /can never open/],
      [['recipe', tempFolder()], /holds no recipe/],
      [['render', saved], /^error: [^\n]*needs a data directory[^\n]*\n$/],
    ] as [string[], RegExp][]) {
      const { code, stdout, stderr } = await wavegate(args, { cwd });
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, message);
    }
  });
});
