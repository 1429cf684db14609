import { mapValues } from '../base/records.js';
import { droppedModels } from '../graph/launch-flags.js';
import { canaryCount } from '../planner/goal.js';
import type { Projection } from '../planner/projection.js';
import { limitText, nameOfCheck } from '../policy/checks.js';
import { namesText } from '../policy/routing.js';
import { whyUnaskable } from '../project/frontends.js';
import type { ProjectGraph } from '../project/project.js';
import type { Rollout } from '../project/rollout.js';
import { nameOfStep } from '../project/trial.js';

/** This is also the format of `holds` in `plan -o json` and `preview -o json`. */
export interface PlannedHold {
  /** Such as `step 1 of 2`. */
  readonly name: string;
  /** How many of the plan's steps come before it. */
  readonly afterStep: number;
  /** By role, the new replicas and their share of all that run, which is their share of the requests. */
  readonly roles: Readonly<Record<string, { readonly replicas: number; readonly share: number }>>;
  /** Absent if it holds until `promote`. */
  readonly holdSeconds?: number;
  readonly checks: readonly string[];
}

export function plannedHolds({ trial, goal, state }: Rollout, projection: Projection | undefined): PlannedHold[] {
  if (!trial || !projection) return [];
  const checks = trial.settings.checks.map((check) => `${nameOfCheck(check)} ${limitText(check)}`);
  return projection.holdsAfter.map((afterStep, at) => {
    const step = trial.stepsAhead[at] ?? {};
    const { generations } = projection.steps[afterStep - 1]?.state ?? state;
    const roles = mapValues(goal.roles, ({ replicas: desired }, role) => {
      const replicas = canaryCount(step, desired);
      const old = generations.reduce(
        (all, { id, roles: own }) => all + (id === goal.generation ? 0 : (own[role]?.replicas ?? 0)),
        0,
      );
      return { replicas, share: replicas && replicas / Math.max(desired, replicas + old) };
    });
    return { name: nameOfStep(trial, at), afterStep, roles, holdSeconds: step.holdSeconds, checks };
  });
}

/** A model may be named by a URL, with a password or a signature in it. */
function maskedModelName(name: string): string {
  return name.replace(/:\/\/.*/s, (rest) => rest.replace(/(?<=^:\/\/).*@/s, '***@').replace(/\?.*/s, '?***'));
}

/** What clients would notice, whatever the settings. */
export function modelNameWarning(
  { source }: ProjectGraph,
  predecessor: unknown,
  isRoutable = false,
): string | undefined {
  const names = droppedModels(predecessor, source?.workerSource);
  if (!names) return undefined;
  const outcome = isRoutable
    ? 'With rollout.routable, the rollout holds for `wavegate promote` before any old worker goes in its favour.'
    : 'Requests for the old name will fail: set rollout.routable to hold such a rollout.';
  const [before, after] = [names.before, names.after].map((list) => namesText(list.map(maskedModelName)));
  return `The model name changes from ${before} to ${after}. ${outcome}`;
}

export function trialNotes(graph: ProjectGraph, { trial, goal }: Rollout): string[] {
  const rejection = trial?.candidate?.rejection;
  if (rejection) {
    const outcome = rejection.goesBack ? `${goal.generation} runs in its place` : 'it goes no further';
    return [
      `Generation ${trial.asked.generation} ${rejection.cause}, so ${outcome} until the workers change or \`wavegate retry\`.`,
    ];
  }
  if (!trial?.candidate) return [];
  const { routable, onFailure } = trial.settings;
  const unaskable = routable && whyUnaskable(graph);
  return [
    ...(unaskable ? [`rollout.routable falls back to the soak alone, since ${unaskable}.`] : []),
    ...(onFailure === 'rollback' ? [`If it fails, it goes back to ${goal.fallback} by itself.`] : []),
  ];
}
