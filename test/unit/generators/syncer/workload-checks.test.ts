import assert from 'node:assert/strict';
import { WORKLOAD_HEALTH_CHECKS } from '../../../../generators/syncer/workload-checks.js';
import { runCel, runLua } from '../../../support/health-evaluators.js';

const FLUX_VERDICT = { Healthy: 'Current', Progressing: 'InProgress', Degraded: 'Failed' };
const available = (status = 'True') => [
  { type: 'Other', status: 'True' },
  { type: 'Available', status },
];

// Every object is at generation 2. A row is: title, spec.replicas, status, verdict.
const replicaRows = (ready) => [
  ['healthy', 3, { observedGeneration: 2, updatedReplicas: 3, [ready]: 3 }, 'Healthy'],
  ['stale', 3, { observedGeneration: 1, updatedReplicas: 3, [ready]: 3 }, 'Progressing'],
  ['starting', 3, { observedGeneration: 2, replicas: 3, updatedReplicas: 3 }, 'Progressing'],
  ['one replica short', 3, { observedGeneration: 2, updatedReplicas: 3, [ready]: 2 }, 'Progressing'],
  ['being updated', 3, { observedGeneration: 2, updatedReplicas: 2, [ready]: 3 }, 'Progressing'],
  [
    'lowered, with a replica still stopping',
    2,
    { observedGeneration: 2, replicas: 3, updatedReplicas: 3, [ready]: 2 },
    'Healthy',
  ],
  ['at zero', 0, { observedGeneration: 2 }, 'Healthy'],
  ['at zero and stale', 0, { observedGeneration: 1 }, 'Progressing'],
  ['empty', 3, {}, 'Progressing'],
  ['empty at zero', 0, {}, 'Progressing'],
];

const componentRows = (field) => {
  const status = (readyReplicas, rest = {}) => ({
    observedGeneration: 2,
    conditions: available(),
    [field]: { readyReplicas },
    ...rest,
  });
  return [
    [`healthy in status.${field}`, 3, status(3), 'Healthy'],
    [`stale in status.${field}`, 3, status(3, { observedGeneration: 1 }), 'Progressing'],
    [`never observed in status.${field}`, 3, status(3, { observedGeneration: undefined }), 'Progressing'],
    [`starting in status.${field}`, 3, status(undefined, { conditions: available('False') }), 'Progressing'],
    [`Available with status.${field} from before a rescale`, 3, status(2), 'Progressing'],
    [
      `failing to reconcile, with old counts in status.${field}`,
      3,
      status(3, { conditions: available('False') }),
      'Progressing',
    ],
    [`at zero in status.${field}`, 0, status(undefined), 'Healthy'],
    [`at the default of one replica in status.${field}`, undefined, status(undefined), 'Progressing'],
  ];
};

const graphRow = (title, status, verdict) => [title, undefined, { observedGeneration: 2, ...status }, verdict];

const ROWS = {
  LeaderWorkerSet: [
    ...replicaRows('readyReplicas'),
    [
      'ready under a release with no observedGeneration',
      3,
      { conditions: available(), updatedReplicas: 3, readyReplicas: 3 },
      'Healthy',
    ],
    [
      'raised under a release with no observedGeneration',
      4,
      { conditions: available(), updatedReplicas: 3, readyReplicas: 3 },
      'Progressing',
    ],
    [
      'stale beside its conditions',
      3,
      { observedGeneration: 1, conditions: available(), updatedReplicas: 3, readyReplicas: 3 },
      'Progressing',
    ],
  ],
  PodCliqueSet: [
    ...replicaRows('availableReplicas'),
    ['never observed', 3, { updatedReplicas: 3, availableReplicas: 3 }, 'Progressing'],
    ['at the default of no replicas', undefined, { observedGeneration: 2 }, 'Healthy'],
  ],
  DynamoComponentDeployment: [
    ...componentRows('component'),
    ...componentRows('service'),
    ['Available with no counts', 1, { observedGeneration: 2, conditions: available() }, 'Progressing'],
    ['empty', 3, {}, 'Progressing'],
  ],
  DynamoGraphDeployment: [
    graphRow('healthy', { state: 'successful' }, 'Healthy'),
    graphRow('stale', { state: 'successful', observedGeneration: 1 }, 'Progressing'),
    graphRow('starting', { state: 'pending' }, 'Progressing'),
    graphRow('rolling', { state: 'successful', rollingUpdate: { phase: 'InProgress' } }, 'Progressing'),
    graphRow('about to roll', { state: 'successful', rollingUpdate: { phase: 'Pending' } }, 'Progressing'),
    graphRow('rolled', { state: 'successful', rollingUpdate: { phase: 'Completed' } }, 'Healthy'),
    graphRow('failed', { state: 'failed' }, 'Degraded'),
    graphRow('fixed since it failed', { state: 'failed', observedGeneration: 1 }, 'Progressing'),
    graphRow(
      'ready under a release with no observedGeneration',
      { state: 'successful', observedGeneration: undefined, conditions: [{ type: 'Ready', status: 'True' }] },
      'Healthy',
    ),
    ['empty', undefined, {}, 'Progressing'],
  ],
};

for (const { kind, lua, cel } of WORKLOAD_HEALTH_CHECKS) {
  describe(`the health of a ${kind}`, () => {
    for (const [title, replicas, status, verdict] of ROWS[kind]) {
      it(`is ${verdict} when ${title}`, async () => {
        const object = { metadata: { generation: 2 }, spec: { replicas }, status };
        assert.equal((await runLua(lua, object)).status, verdict);
        assert.equal(runCel(cel, object), FLUX_VERDICT[verdict]);
      });
    }

    it('is not healthy before it has a status', async () => {
      const object = { metadata: { generation: 1 }, spec: { replicas: 1 } };
      assert.equal((await runLua(lua, object)).status, 'Progressing');
      // CEL has no guard for an absent variable, so under Flux this is an evaluation error until the first status.
      assert.throws(() => runCel(cel, object), /Unknown variable: status/);
    });
  });
}

describe('a health message', () => {
  it('counts the replicas', async () => {
    const object = {
      metadata: { generation: 1 },
      spec: { replicas: 3 },
      status: { observedGeneration: 1, updatedReplicas: 3, readyReplicas: 1 },
    };
    assert.equal((await runLua(WORKLOAD_HEALTH_CHECKS[0].lua, object)).message, '1 of 3 replicas are ready');
  });
});
