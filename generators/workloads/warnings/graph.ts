import type { Report } from '../../base/diagnostics.js';
import { gpusPerReplica } from '../../graph/gpus.js';
import { warnOfIdleFields } from '../../graph/idle-fields.js';
import { isWorker, workersOf, type Component, type Graph } from '../../graph/model.js';
import { resolveRuntimeVersion, RUNTIME_FLOOR } from '../../graph/runtime-version.js';
import { formatTaint, tolerates, type Taint } from '../../kube/taint.js';
import { unwiredReason } from '../multinode/launch.js';
import { SSH_SECRET } from '../multinode/trtllm.js';
import { warnOfPodTraps } from './pod-traps.js';
import { warnOfSpread } from './spread.js';

export interface Circumstances {
  readonly hasGpuBudget: boolean;
  hasSecret(name: string): boolean;
}

export function checkVersions({ components, settings }: Graph, report: Report): void {
  const unresolved = components.filter(
    ({ spec, declared }) => !resolveRuntimeVersion(spec.main.image ?? '', declared.runtimeVersionOverride),
  );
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
    [...shown.declared.mainPath, 'image'],
    `the tag of ${shown.spec.main.image} gives no runtime version, so ${outcome}: set runtimeVersionOverride on ${names}`,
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

function warnOfMultinode({ name, spec, declared }: Component, { hasSecret }: Circumstances, report: Report): void {
  const path = [...declared.path, 'multinode'];
  const reason = unwiredReason(spec);
  if (reason) report.warn(path, `no launch flags are added to join the nodes of ${name}, since ${reason}`);
  if (spec.backend === 'trtllm' && !hasSecret(SSH_SECRET)) {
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
  for (const worker of workersOf(graph)) warnOfGateTolerations(worker, gateTaints, report);
}

/** The same, of pods that Wavegate renders itself. */
export function warnOfPods(graph: Graph, circumstances: Circumstances, report: Report): void {
  warnOfIdleFields(graph, report);
  for (const component of graph.components) warnOfPodTraps(component, graph.settings, report);
  for (const worker of workersOf(graph)) {
    const { spec, declared } = worker;
    warnOfSpread(worker, graph.settings, report);
    if (spec.nodeCount) warnOfMultinode(worker, circumstances, report);
    if (circumstances.hasGpuBudget && spec.pod?.resourceClaims && gpusPerReplica(spec) === 0) {
      report.warn(
        [...declared.podPath, 'resourceClaims'],
        'gpuBudget does not count claimed GPUs: limit the surge instead',
      );
    }
  }
}
