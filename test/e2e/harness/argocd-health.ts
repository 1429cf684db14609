import { PROGRESS_CHECK } from '../../../generators/syncer/progress.js';
import { WORKLOAD_HEALTH_CHECKS } from '../../../generators/syncer/workload-checks.js';
import { runLua } from '../../support/health-evaluators.js';
import { isTerminating } from './pods.js';

const conditionOf = ({ status }, type) => status?.conditions?.find((condition) => condition.type === type);

/** argocd H2, H4 and H5. */
const BUILT_IN = {
  Deployment(deployment) {
    const { metadata, spec, status } = deployment;
    const { observedGeneration = 0, replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status ?? {};
    if (spec.paused) return 'Suspended';
    if (observedGeneration < metadata.generation) return 'Progressing';
    if (conditionOf(deployment, 'Progressing')?.reason === 'ProgressDeadlineExceeded') return 'Degraded';
    const isBehind =
      updatedReplicas < spec.replicas || replicas > updatedReplicas || availableReplicas < updatedReplicas;
    return isBehind ? 'Progressing' : 'Healthy';
  },
  Job(job) {
    if (conditionOf(job, 'Failed')) return 'Degraded';
    if (conditionOf(job, 'Suspended')?.status === 'True') return 'Suspended';
    return conditionOf(job, 'Complete') || conditionOf(job, 'Suspended') ? 'Healthy' : 'Progressing';
  },
  PersistentVolumeClaim: ({ status }) => ({ Bound: 'Healthy', Lost: 'Degraded' })[status?.phase] ?? 'Progressing',
  Service: ({ spec, status }) =>
    spec.type === 'LoadBalancer' && !status?.loadBalancer?.ingress ? 'Progressing' : 'Healthy',
};

/** argocd H1: Lua, then the built-in check. A kind with neither passes its wave at once (H6). */
export async function healthOf(object, luaChecks = [PROGRESS_CHECK, ...WORKLOAD_HEALTH_CHECKS]) {
  if (isTerminating(object)) return 'Progressing';
  const check = luaChecks.find(({ kind }) => kind === object.kind);
  if (check) return (await runLua(check.lua, object)).status;
  return BUILT_IN[object.kind]?.(object) ?? 'Healthy';
}
