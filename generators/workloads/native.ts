import type { Fields, StringMap } from '../base/records.js';
import { budgetsOf } from '../graph/budgets.js';
import { followerOf } from '../graph/model.js';
import { undotted } from '../graph/names.js';
import { SELECTOR_LABEL } from '../kube/keys.js';
import { DEPLOYMENT, LEADER_WORKER_SET } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { annotationsOf, componentObject, podLabelsOf, workloadName, type ComponentContext } from './context.js';
import { LWS_GROUP } from './multinode/group.js';
import { groupPodsOf, lonePodOf } from './multinode/launch.js';
import type { Pod } from './pod.js';

/** LWS names a StatefulSet `<set>-<group>`, whose revision label overflows above 52 characters. The set adds `-0`. */
export const MAX_LWS_STEM = 45;

const MAX_INT32 = 2 ** 31 - 1;

function templateOf(context: ComponentContext, labels: StringMap, pod: Pod): Fields {
  return {
    metadata: { labels: { ...podLabelsOf(context), ...labels }, annotations: annotationsOf(context) },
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

export function deploymentOf(context: ComponentContext): Manifest {
  const name = workloadName(context);
  const matchLabels = { [SELECTOR_LABEL]: name };
  return componentObject(DEPLOYMENT, name, context, {
    replicas: context.replicas,
    // The default, 10 minutes, would mark a Deployment as failed while its model loads.
    progressDeadlineSeconds: Math.min(Math.ceil(context.deadlineSeconds), MAX_INT32),
    selector: { matchLabels },
    strategy: strategyOf(context.budgetAnnotations),
    template: templateOf(context, matchLabels, lonePodOf(context)),
  });
}

export function leaderWorkerSetOf(context: ComponentContext): Manifest {
  const { leader, follower } = groupPodsOf(context, LWS_GROUP);
  // LWS makes a headless Service of its own name, so that name must differ from our Service's.
  return componentObject(LEADER_WORKER_SET, `${undotted(workloadName(context, MAX_LWS_STEM))}-0`, context, {
    replicas: context.replicas,
    startupPolicy: 'LeaderCreated',
    networkConfig: { subdomainPolicy: 'Shared' },
    leaderWorkerTemplate: {
      size: context.spec.nodeCount,
      leaderTemplate: templateOf(context, { role: 'leader' }, leader),
      workerTemplate: templateOf(followerOf(context) ?? context, { role: 'worker' }, follower),
    },
  });
}
