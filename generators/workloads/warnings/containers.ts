import type { Report } from '../../base/diagnostics.js';
import { words } from '../../base/records.js';
import { isWorker, type Component } from '../../graph/model.js';
import { containersOf, handlersOf, PROBES } from '../../graph/pod-checks.js';
import { isStockEngine, RUNTIME_CONTAINER, runtimeSidecarOf } from '../../graph/sidecar-mode.js';
import type { PlacedComponent } from '../context.js';
import { cliqueStemOf } from '../grove.js';
import { wordsOf } from '../multinode/command-line.js';
import { emptyIndexMessage, emptyIndexVariablesOf, neededIndexVariableOf } from '../unworkable.js';

/** The volumes that rendering may add. */
const ADDED_VOLUMES = words('epp-config hf-cache mpi-run-ssh-secret shared-memory topology-labels wait-leader-script');

function hasDefaultProbes(container: string | undefined, { spec }: Component): boolean {
  if (container === 'main')
    return (isWorker(spec) && !isStockEngine(spec)) || spec.type === 'frontend' || spec.type === 'epp';
  return container === spec.frontendSidecar?.name || container === runtimeSidecarOf(spec)?.name;
}

/** What an API server or a recent operator refuses, where a webhook or an older operator may let it pass. */
export function warnOfRefusals(component: PlacedComponent, report: Report): void {
  const { spec, declared, graph } = component;
  const isPassedOn = graph.target === 'operator';
  for (const container of containersOf(spec)) {
    const { name, volumeMounts = [], resources } = container;
    const path = name === 'main' ? declared.mainPath : declared.podPath;
    for (const probe of PROBES.filter((each) => handlersOf(container[each])?.length === 0)) {
      if (!isPassedOn && hasDefaultProbes(name, component)) continue;
      const refuser = isPassedOn ? "Dynamo's operator, from 1.6 on," : 'the API server';
      report.warn(
        path,
        `the ${probe} of ${name} has no handler, which ${refuser} refuses: add httpGet, grpc, tcpSocket or exec`,
      );
    }
    const volumes = spec.pod?.volumes?.map((volume) => volume.name) ?? [];
    const missing = [
      ...volumeMounts
        .filter((mount) => !volumes.includes(mount.name) && !ADDED_VOLUMES.has(mount.name))
        .map((mount) => `volumes ${mount.name}`),
      ...(resources?.claims ?? [])
        .filter((claim) => !spec.pod?.resourceClaims?.some((own) => own.name === claim.name))
        .map((claim) => `resourceClaims ${claim.name}`),
    ];
    for (const [list, item] of isPassedOn ? [] : missing.map((each) => each.split(' '))) {
      report.warn(
        path,
        `${name} uses ${item}, which is not among the pod's ${list}, so the API server refuses the pod: add it there`,
      );
    }
  }
  if (
    spec.pod?.initContainers?.some(({ name }) => name === RUNTIME_CONTAINER) &&
    !runtimeSidecarOf(spec) &&
    spec.type !== 'lpx'
  ) {
    report.warn(
      [...declared.podPath, 'initContainers'],
      `from Dynamo 1.6 on, the name ${RUNTIME_CONTAINER} is for Dynamo as a worker's sidecar, with restartPolicy: Always and a stock engine in main: write that, or rename it`,
    );
  }
}

/** What a worker expects of Grove as the operator uses it. */
export function warnOfGroveHabits(worker: PlacedComponent, report: Report): void {
  const { name, spec, declared, graph } = worker;
  const needed = neededIndexVariableOf(worker);
  for (const variable of emptyIndexVariablesOf(worker).filter((each) => each !== needed)) {
    report.warn([...declared.mainPath, 'env'], emptyIndexMessage(variable, worker));
  }
  if (graph.target !== 'grove') return;
  const text = [...wordsOf(spec.main), ...Object.values(spec.main.env ?? {})].join('\n');
  const [written, rendered] = [name.toLowerCase(), cliqueStemOf(name)].map((stem) => `-${stem}-ldr-0`);
  if (written !== rendered && text.includes(String(written))) {
    report.warn(declared.mainPath, `no host is named with ${written}, but with ${rendered}: use DYNAMO_LEADER_ADDRESS`);
  }
  if (!spec.nodeCount && text.includes('GROVE_PCLQ_POD_INDEX')) {
    report.warn(
      declared.mainPath,
      'GROVE_PCLQ_POD_INDEX is 0 in every replica, since each has its own clique: use GROVE_PCS_INDEX',
    );
  }
}
