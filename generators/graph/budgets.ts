import type { StringMap } from '../base/records.js';
import { STRATEGY_ANNOTATION, SURGE_ANNOTATION, UNAVAILABLE_ANNOTATION } from '../kube/keys.js';
import type { RoleGoal } from '../planner/goal.js';

const DEFAULT_BUDGET = '25%';

export function budgetFault(key: string, budget: string): string | undefined {
  if (!/^\d{1,9}%?$/.test(budget)) {
    return `${JSON.stringify(budget)} is not a budget: write a whole number such as "1", or a percentage such as "25%"`;
  }
  const isAboveAll = key === UNAVAILABLE_ANNOTATION && budget.endsWith('%') && parseInt(budget, 10) > 100;
  return isAboveAll ? 'more than all replicas cannot be unavailable: write at most "100%"' : undefined;
}

export function budgetsOf(budgetAnnotations: StringMap): { surge: string; unavailable: string; recreate: boolean } {
  return {
    surge: budgetAnnotations[SURGE_ANNOTATION] ?? DEFAULT_BUDGET,
    unavailable: budgetAnnotations[UNAVAILABLE_ANNOTATION] ?? DEFAULT_BUDGET,
    recreate: budgetAnnotations[STRATEGY_ANNOTATION] === 'Recreate',
  };
}

function resolve(budget: string, replicas: number, round: (share: number) => number): number {
  const amount = parseInt(budget, 10);
  return budget.endsWith('%') ? round((amount * replicas) / 100) : amount;
}

/** Where both budgets come to 0, Dynamo's operator surges by 1. Here a surge of 0 stays 0: there may be no spare GPU. */
export function roleGoalOf(replicas: number, budgetAnnotations: StringMap): RoleGoal {
  const { surge, unavailable, recreate } = budgetsOf(budgetAnnotations);
  return {
    replicas,
    surge: resolve(surge, replicas, Math.ceil),
    unavailable: Math.min(replicas, resolve(unavailable, replicas, Math.floor)),
    recreate,
  };
}
