import assert from 'node:assert/strict';
import { podsOwnedBy } from '../../../../generators/rollout/askable-pods.js';
import { SYSTEM_PORT } from '../../../../generators/workloads/defaults.js';
import { named, rendered } from '../../../support/adopted-graph.js';
import { recent, recentWorker, sidecarWorker } from '../../../support/recent-graphs.js';

describe('a worker with a port and a scope of its own', () => {
  const own = { ports: [{ name: 'system', containerPort: 9191 }], env: [{ name: 'DYN_NAMESPACE', value: 'shared' }] };
  const modes = { 'its main container': recentWorker(own), 'its sidecar': sidecarWorker(own, { env: own.env }) };

  for (const [place, worker] of Object.entries(modes))
    it(`is asked as ${place} says`, () => {
      const workload = named(rendered([recent(worker)], undefined), 'Deployment', /worker/);
      const { name, namespace } = workload.metadata;
      const { metadata, spec } = workload.spec.template;
      const ownerReferences = [{ name: `${name}-abc`, controller: true }];
      const pod = {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { ...metadata, name: 'pod', namespace, ownerReferences, creationTimestamp: '2026-01-01T00:00:00Z' },
        spec,
        status: {},
      };
      const [{ address, dynamoNamespace, hash }] = podsOwnedBy([workload], [pod], SYSTEM_PORT);
      assert.deepEqual([address.port, dynamoNamespace], [9191, `shared-${hash}`]);
    });
});
