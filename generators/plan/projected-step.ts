import { InputError } from '../base/diagnostics.js';
import type { RolloutState } from '../ledger/state.js';
import type { Project, ProjectGraph } from '../project/project.js';
import { planGraph } from './plan-graph.js';

/** Each graph's state after a step of its plan. One whose plan is shorter stays at its end, and step 0 is the ledger. */
export function statesAtStep(project: Project, step: number): Map<ProjectGraph, RolloutState | undefined> {
  const plans = project.graphs.map((graph) => ({ graph, steps: planGraph(project, graph).projection?.steps ?? [] }));
  const last = plans.reduce((most, { steps }) => Math.max(most, steps.length), 0);
  if (step > last) throw new InputError(`--step ${step}: the plan has ${last} steps; \`wavegate plan\` lists them`);
  return new Map(plans.map(({ graph, steps }) => [graph, steps.slice(0, step).at(-1)?.state]));
}
