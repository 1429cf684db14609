/** How a syncer tells whether an object of a custom kind is ready. Both look it up by group and kind, not version. */
export interface HealthCheck {
  readonly apiVersion: string;
  readonly kind: string;
  /** For Argo CD, which opens only Lua's base and table libraries. */
  readonly lua: string;
  /** For a Flux Kustomization's `healthCheckExprs`. Absent for a kind that Flux never applies. */
  readonly cel?: { readonly current: string; readonly inProgress?: string; readonly failed?: string };
}

// No check waits for surplus replicas to go: a pod that is slow to stop would hold its wave, and with it every fix.

const LUA_PRELUDE = `local status = obj.status or {}
local function progressing(message)
  return { status = "Progressing", message = message }
end
local function condition(name)
  for _, candidate in ipairs(status.conditions or {}) do
    if candidate.type == name then return candidate end
  end
  return {}
end
`;

interface Freshness {
  readonly lua: string;
  readonly cel: string;
}

const OBSERVED: Freshness = {
  lua: 'status.observedGeneration ~= nil and status.observedGeneration >= obj.metadata.generation',
  cel: 'has(status.observedGeneration) && status.observedGeneration >= metadata.generation',
};

/** For a controller whose older releases report conditions but no observedGeneration. */
const OBSERVED_IF_REPORTED: Freshness = {
  lua: 'status.observedGeneration == nil and status.conditions ~= nil or (status.observedGeneration or 0) >= obj.metadata.generation',
  cel: '(has(status.observedGeneration) ? status.observedGeneration >= metadata.generation : has(status.conditions))',
};

function luaScript(freshness: Freshness, body: string): string {
  return `${LUA_PRELUDE}local observed = ${freshness.lua}
if not observed then return progressing("Waiting for its controller to see the latest spec") end
${body}
`;
}

/** Controllers leave out a count of zero. */
function celCount(field: string, fallback = 0): string {
  return `(has(${field}) ? ${field} : ${fallback})`;
}

function replicaCheck(
  freshness: Freshness,
  readyField: string,
  defaultReplicas: number,
): Pick<HealthCheck, 'lua' | 'cel'> {
  const wanted = celCount('spec.replicas', defaultReplicas);
  return {
    lua: luaScript(
      freshness,
      `local wanted = obj.spec.replicas or ${defaultReplicas}
local ready, updated = status.${readyField} or 0, status.updatedReplicas or 0
if updated < wanted then return progressing(updated .. " of " .. wanted .. " replicas are up to date") end
local message = ready .. " of " .. wanted .. " replicas are ready"
if ready < wanted then return progressing(message) end
return { status = "Healthy", message = message }`,
    ),
    cel: {
      current: [
        freshness.cel,
        `${celCount('status.updatedReplicas')} >= ${wanted}`,
        `${celCount(`status.${readyField}`)} >= ${wanted}`,
      ].join(' &&\n'),
    },
  };
}

const LEADER_WORKER_SET: HealthCheck = {
  apiVersion: 'leaderworkerset.x-k8s.io/v1',
  kind: 'LeaderWorkerSet',
  ...replicaCheck(OBSERVED_IF_REPORTED, 'readyReplicas', 1),
};

const POD_CLIQUE_SET: HealthCheck = {
  apiVersion: 'grove.io/v1alpha1',
  kind: 'PodCliqueSet',
  ...replicaCheck(OBSERVED, 'availableReplicas', 0),
};

/**
 * `Available` alone is not enough: a fresh observedGeneration can stand beside the status from before a rescale.
 * The counts are in `status.component` in v1beta1 and `status.service` in v1alpha1. Only `readyReplicas` is always set.
 */
const COMPONENT_DEPLOYMENT: HealthCheck = {
  apiVersion: 'nvidia.com/v1beta1',
  kind: 'DynamoComponentDeployment',
  lua: luaScript(
    OBSERVED,
    `local wanted = obj.spec.replicas or 1
local ready = (status.component or status.service or {}).readyReplicas or 0
local message = ready .. " of " .. wanted .. " replicas are ready"
if ready < wanted then return progressing(message) end
local available = condition("Available")
if available.status ~= "True" then return progressing(available.message or "Not available yet") end
return { status = "Healthy", message = message }`,
  ),
  cel: {
    current: `${OBSERVED.cel} &&
has(status.conditions) && status.conditions.exists(c, c.type == 'Available' && c.status == 'True') &&
(has(status.component) ? ${celCount('status.component.readyReplicas')} :
has(status.service) ? ${celCount('status.service.readyReplicas')} : 0) >= ${celCount('spec.replicas', 1)}`,
  },
};

const GRAPH_DEPLOYMENT: HealthCheck = {
  apiVersion: 'nvidia.com/v1beta1',
  kind: 'DynamoGraphDeployment',
  lua: luaScript(
    OBSERVED_IF_REPORTED,
    `local message = condition("Ready").message
if status.state == "failed" then return { status = "Degraded", message = message } end
local phase = (status.rollingUpdate or {}).phase
if phase == "Pending" or phase == "InProgress" then return progressing("The operator is rolling the workers") end
if status.state ~= "successful" then return progressing(message or "Not ready yet") end
return { status = "Healthy", message = message }`,
  ),
  cel: {
    failed: `${OBSERVED_IF_REPORTED.cel} &&
has(status.state) && status.state == 'failed'`,
    current: `${OBSERVED_IF_REPORTED.cel} &&
has(status.state) && status.state == 'successful' &&
!(has(status.rollingUpdate) && has(status.rollingUpdate.phase) && status.rollingUpdate.phase in ['Pending', 'InProgress'])`,
  },
};

/** An InferencePool has none: it gets a status only once a route points at it, so a check could wait for ever. */
export const WORKLOAD_HEALTH_CHECKS: readonly HealthCheck[] = [
  LEADER_WORKER_SET,
  POD_CLIQUE_SET,
  COMPONENT_DEPLOYMENT,
  GRAPH_DEPLOYMENT,
];
