import assert from 'node:assert/strict';
import { recipeImpact } from '../../../../generators/recipe/impact.js';
import { exampleText, load, TUNING_FILE } from '../../../support/recipes.js';

const MODULES = 'components/gpu-operator/manifests/kernel-modules.yaml';
const set = (...settings) => ({ flags: { set: settings } });
const edited = (path, old, fresh) => ({ files: { [path]: exampleText(path).replace(old, fresh) } });
const linesOf = ({ disruptions }) =>
  disruptions.map(({ effect, component, reason }) => `${effect} ${component}: ${reason}`).join('\n');
const RUNS_AGAIN = /^the gate runs again/;

describe('what a recipe change does to GPU nodes', () => {
  const CASES: [string, any, RegExp, RegExp][] = [
    ['nothing', {}, /^$/, /^$/],
    [
      'values that no driver reads',
      set('gpuoperator:dcgmExporter.enabled=false', 'certmanager:replicaCount=2'),
      /^$/,
      /^$/,
    ],
    [
      'the driver version',
      set('gpuoperator:driver.version=590.1.1'),
      /^drain gpu-operator: its values change at driver\.version$/,
      /^$/,
    ],
    [
      "the GPU Operator's chart",
      { refs: [{ name: 'gpu-operator', version: 'v26.3.0' }] },
      /^drain gpu-operator: .* v25\.10\.1 to v26\.3\.0/,
      /^$/,
    ],
    [
      'kernel module parameters',
      edited(MODULES, '=1', '=0'),
      /^drain gpu-operator: ConfigMap kernel-modules changes$/,
      /^$/,
    ],
    [
      'removing the GPU Operator',
      set('gpuoperator:enabled=false'),
      /^drain gpu-operator: it is removed/,
      /waiting components change/,
    ],
    [
      'a package that reboots',
      set('tuning:intent=training'),
      /^reboot .*package tuned of tuning changes configMap\.intent$/,
      RUNS_AGAIN,
    ],
    [
      'the tuned nodes',
      { recipe: { acceleratedNodeSelector: { pool: 'more' } } },
      /^reboot .*the new selector adds$/,
      RUNS_AGAIN,
    ],
    ['the interruption budget', edited(TUNING_FILE, 'count: 1', 'count: 2'), /^$/, RUNS_AGAIN],
    [
      'the taint',
      { flags: { workloadGate: 'mine:NoSchedule' } },
      /^$/,
      /taints change from nodewright.* to mine:NoSchedule/,
    ],
    ['removing the tuning', set('tuning:enabled=false'), /^$/, /^the gate is removed/],
  ];
  for (const [title, setup, disruptions, gate] of CASES) {
    it(title, () => {
      const impact = recipeImpact(load(), load(setup));
      assert.match(linesOf(impact), disruptions);
      assert.match(impact.gateChanges.join('\n'), gate);
    });
  }

  it('a new package reboots, drains or does neither, as its interrupt says', () => {
    const effectsOf = (setup) => recipeImpact(undefined, load(setup)).disruptions.map(({ effect }) => effect);
    assert.deepEqual(effectsOf({}), ['reboot']);
    assert.deepEqual(effectsOf(edited(TUNING_FILE, 'type: reboot', 'type: service')), ['drain']);
    assert.deepEqual(effectsOf(edited(TUNING_FILE, /interrupt:\s+type: reboot/, '')), []);
    assert.deepEqual(recipeImpact(undefined, load()).gateChanges, ['a gate is added, which waits for tuning']);
  });
});
