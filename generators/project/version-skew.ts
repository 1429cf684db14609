import parse from 'semver/functions/parse.js';
import type { Diagnostic } from '../base/diagnostics.js';
import { fieldsOf } from '../base/records.js';
import { resolveRuntimeVersion } from '../graph/runtime-version.js';
import { namespacedName, type Manifest } from '../kube/manifest.js';
import { frontendsAmong, runtimeOfWorkload } from './frontends.js';
import type { ProjectGraph } from './project.js';

const MOST_MINORS_APART = 2;
/** Dynamo went from 0.9 to 1.0. */
const MINORS_BEFORE_ONE = 10;

/** NaN for a tag that is not one of Dynamo's releases. */
function minorsSinceStart(version: string): number {
  const { major = NaN, minor = NaN } = parse(version) ?? {};
  return major <= 1 ? major * MINORS_BEFORE_ONE + minor : NaN;
}

/** Of a change, to the workers or to the frontends' release, that lies ahead or is under way. */
export function skewWarnings(graph: ProjectGraph): Diagnostic[] {
  const { source, ledger } = graph;
  if (!source || !ledger) return [];
  const ofFrontends = (objects: readonly Manifest[]): string[] =>
    frontendsAmong(objects).flatMap((workload) => runtimeOfWorkload(workload, source) ?? []);
  const [frontends, recorded] = [ofFrontends(source.shared()), ofFrontends(ledger.shared)];
  const areWorkersAtRest = ledger.generations.every(({ fingerprint }) => fingerprint === source.fingerprint);
  if (areWorkersAtRest && frontends.every((version) => recorded.includes(version))) return [];
  const ofWorkers = (workerSource: unknown): string[] =>
    Object.values(fieldsOf(fieldsOf(workerSource).workers)).flatMap((worker) => {
      const { main, runtimeVersion } = fieldsOf(worker);
      const image = String(fieldsOf(main).image);
      return (
        (typeof runtimeVersion === 'string'
          ? runtimeVersion
          : (source.runtimeOf(image) ?? resolveRuntimeVersion(image))) ?? []
      );
    });
  const [fresh, old] = [
    ofWorkers(source.workerSource),
    ledger.generations.flatMap((frozen) => ofWorkers(frozen.source)),
  ];
  const pairs = [
    ...frontends.flatMap((frontend) => [...old, ...fresh].map((worker) => ({ frontend, worker }))),
    ...ofFrontends(source.sharedOnceReleased?.() ?? []).flatMap((frontend) =>
      fresh.map((worker) => ({ frontend, worker })),
    ),
  ];
  const far = pairs.find(
    ({ frontend, worker }) => Math.abs(minorsSinceStart(frontend) - minorsSinceStart(worker)) > MOST_MINORS_APART,
  );
  if (!far) return [];
  const message = `graph ${namespacedName(graph)} would run frontends of Dynamo ${far.frontend} beside workers of ${far.worker}, more than ${MOST_MINORS_APART} minor releases apart: go by way of a release between them`;
  return [{ origin: source.origin, path: ['metadata', 'name'], message }];
}
