import parse from 'semver/functions/parse.js';
import type { Diagnostic, Report } from '../base/diagnostics.js';
import { workersIn } from '../graph/fingerprint.js';
import { workersOf, type Graph } from '../graph/model.js';
import { resolveRuntimeVersion } from '../graph/runtime-version.js';
import { dynamoImageOf, dynamoVersionOf, isStockEngine } from '../graph/sidecar-mode.js';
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

function skewOf(frontends: readonly string[], workers: readonly string[]): string | undefined {
  const pairs = frontends.flatMap((frontend) => workers.map((worker) => ({ frontend, worker })));
  const far = pairs.find(
    ({ frontend, worker }) => Math.abs(minorsSinceStart(frontend) - minorsSinceStart(worker)) > MOST_MINORS_APART,
  );
  return (
    far &&
    `would run frontends of Dynamo ${far.frontend} beside workers of ${far.worker}, more than ${MOST_MINORS_APART} minor releases apart`
  );
}

/** Of the source alone, as on a first install. */
export function warnOfSkew(graph: Graph, report: Report): void {
  const frontends = graph.components.filter(({ spec }) => spec.type === 'frontend');
  const [ofFrontends = [], ofWorkers = []] = [frontends, workersOf(graph)].map((components) =>
    components.flatMap((each) => dynamoVersionOf(each) ?? []),
  );
  const ofSidecars = graph.components.flatMap(
    ({ spec }) => resolveRuntimeVersion(spec.frontendSidecar?.image ?? '') ?? [],
  );
  const skew = skewOf([...ofFrontends, ...ofSidecars], ofWorkers);
  if (skew)
    report.warn(
      ['metadata', 'name'],
      `graph ${namespacedName(graph.settings)} ${skew}: bring their images closer together`,
    );
}

/** Of what runs only while a rollout lies ahead or is under way. */
export function skewWarnings(graph: ProjectGraph): Diagnostic[] {
  const { source, ledger } = graph;
  if (!source || !ledger?.generations.some(({ fingerprint }) => fingerprint !== source.fingerprint)) return [];
  const ofFrontends = (objects: readonly Manifest[]): string[] =>
    frontendsAmong(objects).flatMap((workload) => runtimeOfWorkload(workload, source) ?? []);
  const ofWorkers = (workerSource: unknown): string[] =>
    workersIn(workerSource).flatMap((spec) => {
      const image = dynamoImageOf(spec);
      const recorded = isStockEngine(spec) ? undefined : spec.runtimeVersion;
      return recorded ?? source.runtimeOf(image) ?? resolveRuntimeVersion(image) ?? [];
    });
  const old = ledger.generations
    .filter(({ fingerprint }) => fingerprint !== source.fingerprint)
    .flatMap((frozen) => ofWorkers(frozen.source));
  const metByHeldFrontends = source.sharedOnceReleased ? ofWorkers(source.workerSource) : [];
  const skew = skewOf(ofFrontends(source.shared()), [...old, ...metByHeldFrontends]);
  if (!skew) return [];
  const message = `graph ${namespacedName(graph)} ${skew}: go by way of a release between them`;
  return [{ origin: source.origin, path: ['metadata', 'name'], message }];
}
