import { beta, component, epp, frontend, worker } from './graphs.js';

// Graphs that use what Dynamo added after 1.4.

export const RECENT = 'registry.example.com/runtime:1.7.0';
export const VLLM = ['python3', '-m', 'dynamo.vllm'];
export const gpus = (count) => ({ limits: { 'nvidia.com/gpu': count } });

export const recentFrontend = (main = {}, fields = {}) => frontend({ main: { image: RECENT, ...main }, ...fields });
export const recentWorker = (main = {}, fields = {}) =>
  worker({ main: { image: RECENT, command: VLLM, resources: gpus(1), ...main }, ...fields });
export const rustEpp = (fields = {}) => epp({ eppConfig: undefined, main: { image: RECENT }, ...fields });
export const recent = (components, spec = {}, metadata = {}) =>
  beta([components].flat(), { backendFramework: 'vllm', ...spec }, metadata);

export const SIDECAR = { name: 'runtime', image: 'registry.example.com/sidecar:1.7.0', restartPolicy: 'Always' };
export const ENGINE = { image: 'registry.example.com/engine:v0.32.0', args: ['--model', 'm'], resources: gpus(1) };
export const sidecarWorker = (sidecar = {}, main = {}, fields = {}) =>
  worker({ main: { ...ENGINE, ...main }, pod: { initContainers: [{ ...SIDECAR, ...sidecar }] }, ...fields });

/** A worker of three nodes, whose roles take their templates from these components. */
export const withRoles = (leader, follower, fields = {}) => ({
  ...component('Worker', 'worker', { multinode: { nodeCount: 3 }, ...fields }),
  podTemplate: undefined,
  roles: [
    { name: 'worker', podTemplate: follower.podTemplate },
    { name: 'leader', podTemplate: leader.podTemplate },
  ],
});

export const OWN_MP_FLAGS = ['--distributed-executor-backend', 'mp', '--node-rank', '$(DYNAMO_RANK)'];

export const claimTemplate = (...requests) => ({
  apiVersion: 'resource.k8s.io/v1',
  kind: 'ResourceClaimTemplate',
  metadata: { name: 'devices', namespace: 'llm' },
  spec: { spec: { devices: { requests } } },
});
export const claimingWorker = (args, claim = {}) =>
  recentWorker(
    { args, resources: { claims: [{ name: 'gpu', ...claim }] } },
    { multinode: {}, pod: { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'devices' }] } },
  );

export const POD_INDEX = { fieldRef: { fieldPath: "metadata.labels['grove.io/podclique-pod-index']" } };
export const ELASTIC = ['--enable-elastic-ep', '--data-parallel-backend', 'ray'];
