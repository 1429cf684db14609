import assert from 'node:assert/strict';
import { planGraph } from '../../../../generators/plan/plan-graph.js';
import { withSecretsHidden } from '../../../../generators/preview/secrets.js';
import { planText } from '../../../../plugin/reports/plan-text.js';
import { writeFiles } from '../../../support/cli.js';
import { dgd, load, object, recordedFolder } from '../../../support/folder.js';

function planOf(before, after, others = {}) {
  const project = load(writeFiles(recordedFolder({ 'graph.yaml': before, ...others }), { 'graph.yaml': after }));
  return withSecretsHidden([planGraph(project, project.graphs[0]!)], project, [])[0]!;
}

describe('a component with GPUs that is no worker', () => {
  const other = (options?) => dgd(options).replace(/ *type: worker\n/, '');

  it('makes a rollout of a change to its pods, with secrets hidden', () => {
    const env = (value) => ({ env: [{ name: 'HF_TOKEN', value }] });
    const plan = planOf(other({ main: env('hf_first') }), other({ tag: '1.3.1', main: env('hf_second') }));
    assert.deepEqual([plan.verdict, plan.gpuRestarts], ['rollout', ['worker']]);
    assert.match(
      planText(plan),
      /^default\/chat: the GPU pods of worker restart in place\n[^]*image: .*1.3.0" → .*1.3.1"/,
    );
    assert.doesNotMatch(planText(plan), /hf_|nothing restarts/);
  });

  it('makes none of its count, its budgets or a frontend', () => {
    const annotations = { 'nvidia.com/deployment-rolling-update-max-surge': '3' };
    for (const change of [{ replicas: 5 }, { frontendTag: '1.3.1' }, { annotations }]) {
      assert.equal(planOf(other(), other(change)).verdict, 'unchanged');
    }
  });
});

describe('what two generations cannot share', () => {
  const claim = (...accessModes) => ({
    'claim.yaml': object('PersistentVolumeClaim', 'cache', { spec: { accessModes } }),
  });
  const mounting = { pod: { volumes: [{ name: 'cache', persistentVolumeClaim: { claimName: 'cache' } }] } };
  const notesOn = (options, others?) =>
    planOf(dgd(options), dgd({ ...options, tag: '1.3.1' }), others).notes.join('\n');
  const budgets = (surge, unavailable) => ({
    'nvidia.com/deployment-rolling-update-max-surge': surge,
    'nvidia.com/deployment-rolling-update-max-unavailable': unavailable,
  });
  const CASES: [string, object, object, RegExp][] = [
    [
      'a ReadWriteOncePod claim',
      mounting,
      claim('ReadWriteOncePod'),
      /cannot start beside an old one, since the claim cache .*surge to 0 .*Recreate/,
    ],
    ['a ReadWriteOnce claim', mounting, claim('ReadWriteOnce'), /only on the old one's node/],
    ["the host's network", { pod: { hostNetwork: true } }, {}, /both use hostNetwork/],
    [
      "a host's port",
      { main: { ports: [{ name: 'system', containerPort: 9090, hostPort: 90 }] } },
      {},
      /the host's port 90\./,
    ],
    [
      'claimed devices',
      { pod: { resourceClaims: [{ name: 'a', resourceClaimName: 'gpus' }] } },
      {},
      /devices of ResourceClaim gpus/,
    ],
    ['no claim that many can mount', mounting, claim('ReadWriteOnce', 'ReadWriteMany'), /^$/],
    ['nothing without a surge', { ...mounting, annotations: budgets('0', '1') }, claim('ReadWriteOncePod'), /^$/],
  ];
  for (const [what, options, others, note] of CASES)
    it(`is ${what}`, () => assert.match(notesOn(options, others), note));

  it('is nothing that only the new one uses', () => {
    assert.deepEqual(planOf(dgd(), dgd(mounting), claim('ReadWriteOncePod')).notes, []);
  });
});
