import { NODEWRIGHT_API, SKYHOOK_API } from '../nodes/nodewright.js';
import type { HealthCheck } from '../syncer/workload-checks.js';

/**
 * An Application has no observedGeneration, and one that has not synced yet reports Healthy, having no resources.
 * So its health counts only once its status speaks of the source that its spec names now.
 */
const APPLICATION_LUA = `local status = obj.status or {}
local sync = status.sync or {}
local operation = status.operationState or {}
local health = status.health or {}
local function progressing(message)
  return { status = "Progressing", message = message }
end
local function contains(whole, part)
  if type(part) ~= "table" then return whole == part end
  if type(whole) ~= "table" then whole = {} end
  for key, value in pairs(part) do
    if not contains(whole[key], value) then return false end
  end
  return true
end
local function essence(source)
  local helm, kustomize = source.helm or {}, source.kustomize or {}
  return { source.repoURL or "", source.chart or "", source.path or "", source.targetRevision or "",
    helm.valuesObject or {}, helm.values or "", helm.valueFiles or {}, helm.parameters or {},
    kustomize.patches or {}, kustomize.images or {} }
end
local function isCurrent(source)
  local wanted = (obj.spec or {}).source
  if source == nil or wanted == nil then return true end
  return contains(essence(source), essence(wanted)) and contains(essence(wanted), essence(source))
end
if not isCurrent((sync.comparedTo or {}).source) then
  return progressing("Waiting for Argo CD to compare the latest spec")
end
if obj.operation ~= nil or operation.phase == "Running" or operation.phase == "Terminating" then
  return progressing(operation.message or "Syncing")
end
local attempted = operation.phase ~= nil and isCurrent((operation.syncResult or {}).source)
if attempted and operation.phase ~= "Succeeded" and sync.status ~= "Synced" then
  return { status = "Degraded", message = operation.message or "The sync failed" }
end
if health.status == "Degraded" and (attempted or sync.status ~= "OutOfSync") then
  return { status = "Degraded", message = health.message or "A resource is degraded" }
end
-- A chart that never diffs clean passes once its sync has succeeded, and its health has been judged since.
local judged = attempted and (status.reconciledAt or "") >= (operation.finishedAt or "")
-- Nothing that a parent waits for will sync a child on manual sync.
local automated = ((obj.spec or {}).syncPolicy or {}).automated
local manual = (automated == nil or automated.enabled == false) and operation.phase == "Succeeded" and not attempted
if sync.status ~= "Synced" and not ((judged or manual) and sync.status == "OutOfSync") then
  return progressing("Waiting for it to sync")
end
if health.status == "Healthy" or health.status == "Suspended" then
  return { status = health.status, message = health.message or "" }
end
return progressing(health.message or "Waiting for its resources")
`;

/** The same judgement as `tuningWait`. An error from before the latest spec must not fail the sync of its fix. */
const TUNING_LUA = `local status = obj.status or {}
local state = status.status
local generation = obj.metadata.generation or 0
local stamped = status.observedGeneration or 0
local seen, ready = stamped, nil
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then ready = condition end
  if (condition.observedGeneration or 0) > seen then seen = condition.observedGeneration end
end
if ready ~= nil then seen = ready.observedGeneration or seen end
if state == nil or seen < generation then
  return { status = "Progressing", message = "Waiting for the operator to see the latest spec" }
end
if state == "complete" and ready ~= nil and ready.status ~= "True" then state = "not ready" end
if state == "complete" and ready == nil and stamped < generation then
  for name, wanted in pairs((obj.spec or {}).packages or {}) do
    for _, installed in pairs(status.nodeState or {}) do
      if installed[name .. "|" .. (wanted.version or "")] == nil then state = "yet to install " .. name end
    end
  end
end
local verdicts = { complete = "Healthy", erroring = "Degraded", paused = "Suspended", disabled = "Suspended" }
local message = "Tuning is " .. state
if status.completeNodes ~= nil then message = message .. " (" .. status.completeNodes .. " nodes complete)" end
return { status = verdicts[state] or "Progressing", message = message }
`;

/** Without these, Argo CD takes an Application or a tuning for healthy as soon as it exists, and no wave waits. */
export const RECIPE_HEALTH_CHECKS: readonly HealthCheck[] = [
  { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', lua: APPLICATION_LUA },
  ...[NODEWRIGHT_API, SKYHOOK_API].map(({ apiVersion, kind }) => ({ apiVersion, kind, lua: TUNING_LUA })),
];
