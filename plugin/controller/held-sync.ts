import { SYNC_WAVE_ANNOTATION } from '../../generators/kube/keys.js';
import { slotOfWorkload } from '../../generators/rollout/observe.js';
import { awaits, hasGivenUp, retriesStaleRevision } from '../../generators/syncer/application.js';
import type { GraphAssessment } from './survey.js';

/** Why the running Argo CD operation must be ended, if it must: it would keep every later commit from syncing. */
export function reasonToEndSync({ application, objects, observation, rollout }: GraphAssessment): string | undefined {
  if (!application) return undefined;
  if (retriesStaleRevision(application)) return 'it retries a revision that failed, and a newer one is waiting';
  for (const object of objects) {
    if (!(Number(object.metadata.annotations?.[SYNC_WAVE_ANNOTATION]) < 0) || !awaits(application, object)) continue;
    const owner = slotOfWorkload(object, rollout.generations);
    const seen = observation.roles.find(
      ({ generation, role }) => generation === owner?.generation && role === owner.role,
    );
    const ready = seen?.replicas.filter(({ readySince }) => readySince !== undefined).length ?? 0;
    if (seen?.workload && ready < seen.workload.replicas) {
      return `its wave waits for ${object.metadata.name}, which has ${ready} of ${seen.workload.replicas} replicas ready`;
    }
  }
  return undefined;
}

export function reachedLedgersStep({ observation, rollout }: GraphAssessment): boolean {
  return observation.liveSequence === rollout.state.sequence;
}

/** Whether Argo CD has given up on a sync that this graph's early waves could hold. */
export function wasSyncEnded(survey: GraphAssessment): boolean {
  const workloads = survey.rollout.state.generations.flatMap(({ roles }) => Object.values(roles));
  const hasEarlyWave = workloads.some(({ wave }) => wave !== 'cleanup');
  return (
    hasEarlyWave && reachedLedgersStep(survey) && survey.application !== undefined && hasGivenUp(survey.application)
  );
}
