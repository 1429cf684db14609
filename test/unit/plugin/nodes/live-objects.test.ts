import assert from 'node:assert/strict';
import { driversOf } from '../../../../generators/nodes/driver-owner.js';
import { gpuPolicyOf } from '../../../../generators/nodes/gpu-policy.js';
import { nodeTaints } from '../../../../generators/nodes/node.js';
import { findOperators } from '../../../../generators/nodes/operator.js';
import { parseTunings } from '../../../../generators/nodes/readiness.js';
import { nodesFreeOfClaims } from '../../../../plugin/nodes/gpu-claims.js';
import { clusterPolicy, driver, node, operator, tuning } from '../../../support/node-objects.js';

const claim = (status) => ({ kind: 'ResourceClaim', metadata: { name: 'gpu', namespace: 'llm' }, status });

/** By the start of its fault, a reader of an object that has `value` in one optional field. */
const READERS = {
  'ClusterPolicy cluster-policy: spec.driver': (value) => gpuPolicyOf([clusterPolicy({ driver: value })], []),
  'NVIDIADriver a: spec.nodeSelector': (value) => driversOf([driver('a', { nodeSelector: value })]),
  'Node gpu: spec.taints': (value) => nodeTaints({ ...node('gpu'), spec: { taints: value } }),
  'Deployment skyhook/skyhook-operator-controller-manager: status': (status) =>
    findOperators([{ ...operator(), status }]),
  'Skyhook tuning: status.nodeStatus': (value) =>
    parseTunings([{ ...tuning('Skyhook'), status: { nodeStatus: value } }]),
  'ResourceClaim llm/gpu: status.reservedFor': (value) =>
    nodesFreeOfClaims({ list: async () => [claim({ reservedFor: value })] } as any, ['gpu']),
};

describe('a live object', () => {
  for (const [place, read] of Object.entries(READERS)) {
    it(`${place} is absent when null, and named when it is wrong`, async () => {
      const plain = (result) => JSON.stringify(result instanceof Set ? [...result] : result);
      assert.equal(plain(await read(null)), plain(await read(undefined)));
      await assert.rejects(
        async () => read('text'),
        ({ name, message }) => name === 'InputError' && message.startsWith(`${place}: expected a`),
      );
    });
  }
});
