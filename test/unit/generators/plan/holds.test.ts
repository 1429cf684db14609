import assert from 'node:assert/strict';
import { planGraph, refusalFaults } from '../../../../generators/plan/plan-graph.js';
import { InputError } from '../../../../generators/base/diagnostics.js';
import { planJson } from '../../../../plugin/reports/plan-json.js';
import { planText } from '../../../../plugin/reports/plan-text.js';
import { printYaml } from '../../../../plugin/yaml/print.js';
import { writeFiles } from '../../../support/cli.js';
import { dgd, load, recordedFolder } from '../../../support/folder.js';
import { SURGE, UNAVAILABLE } from '../../../support/graphs.js';

function planOf(config, before, after: object = { ...before, tag: '1.4.0' }) {
  const folder = recordedFolder({ 'wavegate.yaml': printYaml(config), 'graph.yaml': dgd(before) });
  const project = load(writeFiles(folder, { 'graph.yaml': dgd(after) }));
  const plan = planGraph(project, project.graphs[0]);
  return { ...plan, faults: new InputError(refusalFaults(project.graphs[0], plan.refusal)).message };
}
const ONE_STEP = { rollout: { steps: [{ replicas: 1 }] } };

describe('a plan with holds', () => {
  it('shows each with its share and its checks, and names the soak', () => {
    const steps = [{ replicas: 1, holdSeconds: 600 }, { percent: 50 }];
    const checks = [
      { compare: 'errors', maxIncrease: 0.07 },
      { name: 'cache', prometheus: 'x', min: 0.3 },
    ];
    const plan = planOf({ rollout: { routable: true, steps, checks, onFailure: 'rollback' } }, { replicas: 4 });
    const text = planText(plan);
    assert.deepEqual(text.match(/(?<=hold +)\d\+\d/g), ['3+1', '2+2']);
    assert.deepEqual(text.match(/(Soak|Hold at).*/g), [
      'Soak: 30 s ready, and routed to by every frontend',
      'Hold at step 1 of 2: 1 worker (25%) for 600 s, checking errors at most 7 points more, cache at least 0.3',
      'Hold at step 2 of 2: 2 worker (50%) until promote, checking errors at most 7 points more, cache at least 0.3',
    ]);
    assert.match(text, /If it fails, it goes back to \w+ by itself/);
    assert.deepEqual((planJson(plan).holds as any)[1].roles, { worker: { replicas: 2, share: 0.5 } });
  });

  it('has a surge replica for the canary of one, and no hold in a rescale', () => {
    assert.deepEqual(planOf(ONE_STEP, { replicas: 1 }).holds[0].roles, { worker: { replicas: 1, share: 0.5 } });
    assert.deepEqual(planOf(ONE_STEP, {}, { replicas: 5 }).holds, []);
  });

  const REFUSALS: Record<string, [object, object, RegExp]> = {
    'no surge': [{}, { annotations: { [SURGE]: '0', [UNAVAILABLE]: '1' } }, /hold its steps: .*max-surge/],
    'no spare GPU': [{ gpuBudget: 1 }, { annotations: { [UNAVAILABLE]: '1' } }, /hold its steps: .*gpuBudget/],
    Recreate: [{}, { annotations: { 'nvidia.com/deployment-strategy': 'Recreate' } }, /worker uses Recreate/],
  };
  for (const [title, [config, graph, fault]] of Object.entries(REFUSALS)) {
    it(`is refused for one replica with ${title}, which rolls without steps`, () => {
      const { faults } = planOf({ ...config, ...ONE_STEP }, { replicas: 1, ...graph });
      assert.match(faults, /^graph\.yaml:\d+: /);
      assert.match(faults, fault);
      assert.equal(planOf(config, { replicas: 1, ...graph }).faults, '');
    });
  }

  it('says when routable falls back to the soak', () => {
    const { notes, routable } = planOf({ rollout: { routable: true } }, { frontendTag: '1.2.0' });
    assert.deepEqual(
      [routable, notes],
      [false, ['rollout.routable falls back to the soak alone, since frontend runs a Dynamo before 1.3.0.']],
    );
  });
});

describe('a plan that changes the flags of a model', () => {
  const main = (line) => ({ main: { args: line.split(' '), env: [{ name: 'NAME', value: 'chat' }] } });
  const CASES: [string, string, RegExp][] = [
    ['--model chat', '--model chta', /^The model name changes from "chat" to "chta". .* set rollout.routable/],
    ['--model a --served-model-name chat alias', '--model a --served-model-name=chat', /"alias", "chat" to "chat"/],
    ['--model chat', '--model b\u001b[2J', /to "b\\u001b\[2J"/],
    ['--model a --served-model-name chat', '--model b --served_model_name $(NAME)', /^$/],
    ['--served-model-name chat', '--served-model-name chat alias', /^$/],
  ];
  for (const [before, after, note] of CASES) {
    it(`from ${before} to ${JSON.stringify(after)} ${note.test('') ? 'is quiet' : 'names both'}`, () =>
      assert.match(planOf({}, main(before), main(after)).notes.join(), note));
  }
});
