import { InputError, type Diagnostic } from '../base/diagnostics.js';
import { namespacedName } from '../kube/object-name.js';
import { checkBudgets } from '../planner/budget-check.js';
import type { Project, ProjectGraph } from '../project/project.js';
import { resolveRollout } from '../project/rollout.js';

/** The fault of a graph whose budgets were refused, if they were. */
export function refusalFaults(graph: ProjectGraph, refusal: string | undefined): Diagnostic[] {
  return refusal ? [{ origin: graph.source?.origin, message: `graph ${namespacedName(graph)}: ${refusal}` }] : [];
}

/** Throws if no plan can keep these graphs' budgets, with the smallest change that works. */
export function refuseImpossibleBudgets(project: Project, graphs: readonly ProjectGraph[]): void {
  const faults = graphs.flatMap((graph) => refusalFaults(graph, checkBudgets(resolveRollout(graph, project.config))));
  if (faults.length > 0) throw new InputError(faults);
}
