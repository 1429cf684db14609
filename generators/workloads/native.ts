import type { Fields, StringMap } from '../base/records.js';
import { budgetsOf } from '../graph/budgets.js';
import { undotted } from '../graph/names.js';
import { SELECTOR_LABEL } from '../kube/dynamo-keys.js';
import type { Manifest } from '../kube/manifest.js';
import { DEPLOYMENT, LEADER_WORKER_SET } from '../kube/workload-kinds.js';
import { LWS_GROUP } from './multinode/group.js';
import { groupPodsOf } from './multinode/launch.js';
import { annotationsOf, componentObject, workloadName, podLabelsOf, type ComponentContext } from './placement.js';
import { podOf, type Pod } from './pod.js';

/** LWS names a StatefulSet `<set>-<group>`, whose revision label overflows above 52 characters. The set adds `-0`. */
export const MAX_LWS_STEM = 45;

const MAX_INT32 = 2 ** 31 - 1;

function templateOf(placement: ComponentContext, labels: StringMap, pod: Pod): Fields {
  return {
    metadata: { labels: { ...podLabelsOf(placement), ...labels }, annotations: annotationsOf(placement) },
    spec: pod,
  };
}

function strategyOf(budgetAnnotations: StringMap): Fields {
  const { surge, unavailable, recreate } = budgetsOf(budgetAnnotations);
  if (recreate) return { type: 'Recreate' };
  const [maxSurge, maxUnavailable] = [surge, unavailable].map((budget) =>
    budget.endsWith('%') ? budget : Number(budget),
  );
  return { type: 'RollingUpdate', rollingUpdate: { maxSurge, maxUnavailable } };
}

export function deploymentOf(placement: ComponentContext): Manifest {
  const name = workloadName(placement);
  const matchLabels = { [SELECTOR_LABEL]: name };
  return componentObject(DEPLOYMENT, name, placement, {
    replicas: placement.replicas,
    // The default, 10 minutes, would mark a Deployment as failed while its model loads.
    progressDeadlineSeconds: Math.min(Math.ceil(placement.deadlineSeconds), MAX_INT32),
    selector: { matchLabels },
    strategy: strategyOf(placement.budgetAnnotations),
    template: templateOf(placement, matchLabels, podOf(placement)),
  });
}

export function leaderWorkerSetOf(placement: ComponentContext): Manifest {
  const { leader, follower } = groupPodsOf(placement, LWS_GROUP);
  // LWS makes a headless Service of its own name, so that name must differ from our Service's.
  return componentObject(LEADER_WORKER_SET, `${undotted(workloadName(placement, MAX_LWS_STEM))}-0`, placement, {
    replicas: placement.replicas,
    startupPolicy: 'LeaderCreated',
    networkConfig: { subdomainPolicy: 'Shared' },
    leaderWorkerTemplate: {
      size: placement.spec.nodeCount,
      leaderTemplate: templateOf(placement, { role: 'leader' }, leader),
      workerTemplate: templateOf(placement, { role: 'worker' }, follower),
    },
  });
}
