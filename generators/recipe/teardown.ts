import { ancestorsOf } from './dependencies.js';
import type { LoadedRecipe } from './loaded-recipe.js';

/** A component that leaves in the same change as those that need it. */
export interface EarlyRemoval {
  readonly component: string;
  readonly dependants: readonly string[];
}

/** No syncer waits for an operator to finalize its resources before it removes that operator too. */
export function earlyRemovals(before: LoadedRecipe | undefined, after: LoadedRecipe | undefined): EarlyRemoval[] {
  if (!before) return [];
  const kept = new Set(after?.stack.components.map(({ name }) => name));
  const removed = before.stack.components.map(({ name }) => name).filter((name) => !kept.has(name));
  return removed.flatMap((component) => {
    const dependants = removed.filter((name) => ancestorsOf(name, before.stack.gate.dependencies).has(component));
    return dependants.length > 0 ? [{ component, dependants }] : [];
  });
}
