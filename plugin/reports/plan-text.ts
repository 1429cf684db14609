import { namespacedName } from '../../generators/kube/manifest.js';
import type { RolloutPlan } from '../../generators/plan/plan-graph.js';
import type { Projection } from '../../generators/planner/projection.js';
import { changeText } from './change-text.js';
import { lowestServingTexts, stepTable, waitingFigures } from './step-table.js';
import { tableOf } from './table.js';

function planHeadline({ verdict, workersVerdict, gpuRestarts, generation, predecessor }: RolloutPlan): string {
  if (verdict !== workersVerdict) return `the GPU pods of ${gpuRestarts.join(', ')} restart in place`;
  switch (verdict) {
    case 'install':
      return `first install, as generation ${generation}`;
    case 'unchanged':
      return 'nothing restarts';
    case 'rescale':
      return `rescale of generation ${generation}; nothing restarts`;
    case 'rollout':
      return `rollout${predecessor ? ` from generation ${predecessor}` : ''} to ${generation}`;
    case 'held':
      return 'held (SourceMissing); nothing is drained';
    case 'remove':
      return 'it has left the source, and will be drained and removed';
  }
}

function projectionLines(plan: RolloutPlan, projection: Projection): string[] {
  const { peakGpus, rounds, downtime } = projection;
  const lowest = lowestServingTexts(plan);
  return [
    '',
    ...stepTable(plan, projection),
    '  ░ old + █ target replicas',
    '',
    ...(lowest.length > 0 ? [`  Lowest serving capacity: ${lowest.join(', ')}`] : []),
    `  Peak GPUs: ${peakGpus}`,
    `  Rounds of pod start-up: ${rounds}`,
    ...waitingFigures(plan).map(([title, figure]) => `  ${title}: ${figure}`),
    ...(downtime ? ['  Downtime: for a time, the graph serves nothing.'] : []),
  ];
}

export function planText(plan: RolloutPlan): string {
  const { causes, roles, projection, notes } = plan;
  const budgets = Object.entries(roles).map(([role, { replicas, surge, unavailable, recreate }]) => [
    role,
    `replicas ${replicas}`,
    ...(recreate ? ['Recreate'] : [`surge ${surge}`, `unavailable ${unavailable}`]),
  ]);
  return [
    `${namespacedName(plan)}: ${planHeadline(plan)}`,
    ...(causes.length > 0
      ? [
          `  ${plan.gpuRestarts.length > 0 ? 'GPU pods' : 'Workers'} restart because of`,
          ...causes.map((cause) => `    ${changeText(cause)}`),
          '',
        ]
      : []),
    ...tableOf(budgets),
    ...(projection?.steps.length ? projectionLines(plan, projection) : []),
    ...notes.map((note) => `  Note: ${note}`),
  ].join('\n');
}
