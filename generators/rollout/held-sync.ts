import { fieldsOf } from '../base/records.js';
import { SYNC_WAVE_ANNOTATION } from '../kube/keys.js';
import { awaits, hasGivenUp, retriesStaleRevision } from '../syncer/application.js';
import { isProgressConfigMap } from '../syncer/progress.js';
import type { GraphAssessment } from './assess-graph.js';
import { slotOfWorkload } from './observe.js';

/** Why the running Argo CD operation must be ended, if it must: it would keep every later commit from syncing. */
export function reasonToEndSync({ application, objects, observation, rollout }: GraphAssessment): string | undefined {
  if (!application) return undefined;
  if (retriesStaleRevision(application)) return 'it retries a revision that failed, and a newer one is waiting';
  // The last wave is never waited for. So there is a later one, as with PruneLast, and only a later commit ends this wait.
  const progress = objects.find((object) => isProgressConfigMap(object) && fieldsOf(object.data).health !== 'Healthy');
  if (progress && awaits(application, progress)) return 'it waits for the end of the rollout, as with PruneLast=true';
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

/** Whether Argo CD has given up on a sync that this graph's early waves could hold. */
export function wasSyncEnded({ rollout: { state }, observation, application }: GraphAssessment): boolean {
  if (!application || !hasGivenUp(application) || observation.liveSequence !== state.sequence) return false;
  return state.generations.some(({ roles }) => Object.values(roles).some(({ wave }) => wave !== 'cleanup'));
}
