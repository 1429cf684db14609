import { InputError, type SourceLocation } from '../base/diagnostics.js';
import { compareText } from '../base/records.js';

/** For each component, those that must come first. */
export type Dependencies = ReadonlyMap<string, readonly string[]>;

/** Among components that could not be placed, each has a dependency that could not either. */
function findCycle(unplaced: readonly string[], dependencies: Dependencies): string[] {
  const walk: string[] = [];
  let name = unplaced[0];
  while (name !== undefined && !walk.includes(name)) {
    walk.push(name);
    name = dependencies.get(name)?.find((dependency) => unplaced.includes(dependency));
  }
  return name === undefined ? walk : [...walk.slice(walk.indexOf(name)), name];
}

/** AICR's order: always the smallest name among the components whose dependencies are placed. */
export function deploymentOrder(
  dependencies: Dependencies,
  placeOf: (component: string, dependency: string) => SourceLocation,
): string[] {
  const unplaced = [...dependencies.keys()].sort(compareText);
  const unknown = [...dependencies].flatMap(([name, needs]) =>
    [...new Set(needs)]
      .filter((need) => !dependencies.has(need))
      .map((need) => ({
        ...placeOf(name, need),
        message: `${name} depends on the unknown component ${JSON.stringify(need)}: add it to the recipe, or name one of ${unplaced.join(', ')}`,
      })),
  );
  if (unknown.length > 0) throw new InputError(unknown);
  const placed = new Set<string>();
  while (unplaced.length > 0) {
    const free = unplaced.findIndex((name) => dependencies.get(name)?.every((need) => placed.has(need)));
    if (free < 0) {
      const cycle = findCycle(unplaced, dependencies);
      const [name = '', need = ''] = cycle;
      const message = `dependency cycle: ${cycle.join(' -> ')}: remove one of these dependencies`;
      throw new InputError({ ...placeOf(name, need), message });
    }
    for (const name of unplaced.splice(free, 1)) placed.add(name);
  }
  return [...placed];
}

/** All that `name` waits for, directly or not. The walk goes no further than a component for which `stopAt` holds. */
export function ancestorsOf(
  name: string,
  dependencies: Dependencies,
  stopAt: (ancestor: string) => boolean = () => false,
): Set<string> {
  const ancestors = new Set(dependencies.get(name));
  for (const ancestor of ancestors) {
    if (!stopAt(ancestor)) for (const need of dependencies.get(ancestor) ?? []) ancestors.add(need);
  }
  return ancestors;
}

/** 0 without dependencies, else one more than the deepest. There must be no cycle. */
export function depthsOf(dependencies: Dependencies): (name: string) => number {
  const depths = new Map<string, number>();
  return function depthOf(name: string): number {
    const depth = depths.get(name) ?? Math.max(-1, ...(dependencies.get(name) ?? []).map(depthOf)) + 1;
    depths.set(name, depth);
    return depth;
  };
}
