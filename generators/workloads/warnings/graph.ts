import type { Report } from '../../base/diagnostics.js';
import { mayHoldUncountedGpus } from '../../graph/claimed-gpus.js';
import { warnOfIdleFields } from '../../graph/idle-fields.js';
import { isWorker, podsOf, workersOf, type Component, type Graph } from '../../graph/model.js';
import { RUNTIME_FLOOR } from '../../graph/runtime-version.js';
import { dynamoImageOf, dynamoVersionOf, isStockEngine } from '../../graph/sidecar-mode.js';
import { formatTaint, tolerates, type Taint } from '../../kube/taint.js';
import type { PlacedComponent } from '../context.js';
import { launchDoubtOf } from '../multinode/launch-faults.js';
import { mountsOwnKey, SSH_SECRET } from '../multinode/trtllm.js';
import { warnOfGroveHabits, warnOfRefusals } from './containers.js';
import { warnOfPodTraps } from './pod-traps.js';
import { warnOfSpread } from './spread.js';

export interface Circumstances {
  readonly hasGpuBudget: boolean;
  hasSecret(name: string): boolean;
}

export function checkVersions({ components, settings }: Graph, report: Report): void {
  const unresolved = components.filter((component) => {
    const { spec } = component;
    // Nothing in Wavegate's pods depends on a sidecar's version, nor in the operator's on that of an LPX component.
    const needsNone = settings.target === 'operator' ? spec.type === 'lpx' : isStockEngine(spec);
    return !needsNone && !dynamoVersionOf(component);
  });
  // Only workers have gates, so the line that is shown is a worker's where there is one.
  const shown = unresolved.find(({ spec }) => isWorker(spec)) ?? unresolved[0];
  if (!shown) return;
  const names = unresolved.map(({ name }) => name).join(', ');
  const outcome =
    settings.target === 'operator'
      ? "Dynamo's operator, from 1.4 on, refuses the DGD when it is new or the image changes"
      : `one below ${RUNTIME_FLOOR} is assumed`;
  // No error, since the operator lets a DGD that it already runs stay as it is, and a render cannot tell.
  report.warn(
    isStockEngine(shown.spec) ? [...shown.declared.podPath, 'initContainers'] : [...shown.declared.mainPath, 'image'],
    `the tag of ${dynamoImageOf(shown.spec)} gives no runtime version, so ${outcome}: set runtimeVersionOverride on ${names}`,
  );
}

function warnOfGateTolerations({ name, spec, declared }: Component, taints: readonly Taint[], report: Report): void {
  for (const taint of taints.filter((each) => tolerates(spec.pod?.tolerations, each))) {
    report.warn(
      [...declared.podPath, 'tolerations'],
      `${name} tolerates the gate taint ${formatTaint(taint)}, so it can start on a node that is not tuned yet: narrow the toleration`,
    );
  }
}

function warnOfMultinode(worker: PlacedComponent, { hasSecret }: Circumstances, report: Report): void {
  const { spec, declared } = worker;
  const path = [...declared.path, 'multinode'];
  const doubt = launchDoubtOf(worker);
  if (doubt) report.warn(path, doubt);
  if (spec.backend === 'trtllm' && !isStockEngine(spec) && !mountsOwnKey(spec.main) && !hasSecret(SSH_SECRET)) {
    report.warn(
      path,
      `needs the Secret ${SSH_SECRET} in its namespace, with an SSH key pair as private.key and private.key.pub: create it outside Git`,
    );
  }
}

/** What renders, but will probably not do what its author meant. */
export function warnOfGraph(graph: Graph, gateTaints: readonly Taint[], report: Report): void {
  const { target, namespace } = graph.settings;
  if ((target === 'dcd' || target === 'operator') && namespace.includes('ephemeral')) {
    const message = `Dynamo's operator ignores a namespace with "ephemeral" in its name, so no pod would start in ${namespace}: use another, or the native target`;
    report.warn(['metadata', 'namespace'], message);
  }
  for (const { spec, declared } of graph.components.filter((each) => each.spec.nodeCount && !isWorker(each.spec))) {
    const message = `Dynamo's operator, from 1.6 on, allows this only on workers, and nothing joins the nodes of a ${spec.type ?? 'component with no type'}: remove it, and raise replicas`;
    report.warn([...declared.path, 'multinode'], message);
  }
  for (const pod of graph.components.flatMap(podsOf)) warnOfRefusals({ ...pod, graph: graph.settings }, report);
  for (const worker of workersOf(graph).flatMap(podsOf)) warnOfGateTolerations(worker, gateTaints, report);
}

/** A stock engine keeps its image's entry point and has no default ports, so neither can surprise. */
function asDynamoRuns(component: Component): Component {
  const { spec } = component;
  return isStockEngine(spec)
    ? { ...component, spec: { ...spec, main: { ...spec.main, args: undefined, ports: undefined } } }
    : component;
}

/** The same, of pods that Wavegate renders itself. */
export function warnOfPods(graph: Graph, circumstances: Circumstances, report: Report): void {
  warnOfIdleFields(graph, report);
  for (const pod of graph.components.flatMap(podsOf)) warnOfPodTraps(asDynamoRuns(pod), graph.settings, report);
  for (const pod of workersOf(graph).flatMap(podsOf)) {
    warnOfSpread(pod, graph.settings, report);
    warnOfGroveHabits({ ...pod, graph: graph.settings }, report);
  }
  for (const worker of workersOf(graph)) {
    const { spec, declared } = worker;
    if (spec.nodeCount) warnOfMultinode({ ...worker, graph: graph.settings }, circumstances, report);
    if (circumstances.hasGpuBudget && mayHoldUncountedGpus(worker)) {
      report.warn(
        [...declared.podPath, 'resourceClaims'],
        'gpuBudget counts claimed GPUs only from a ResourceClaimTemplate in the source: put it there, or limit the surge instead',
      );
    }
  }
}
