import type { Report } from '../base/diagnostics.js';
import { budgetsOf } from './budgets.js';
import { annotationFaults } from './metadata-rules.js';
import { isWorker, podsOf, type Component, type Graph } from './model.js';
import { checkPod } from './pod-checks.js';
import { hasGate, RUNTIME_FLOOR } from './runtime-version.js';

const MAX_COMPONENTS = 25;

function checkEpp({ spec, replicas, declared }: Component, isFirst: boolean, report: Report): void {
  const { path, eppConfig } = declared;
  if (!isFirst) report.error(path, 'a graph has at most one EPP: remove this one');
  if (spec.nodeCount) report.error([...path, 'multinode'], 'an EPP runs on one node: remove it');
  if (replicas !== 1 && eppConfig)
    report.error([...path, 'replicas'], 'an EPP with an eppConfig has one replica: write 1');
  if (!eppConfig && !hasGate(spec.runtimeVersion, 'nativeRustEpp')) {
    report.error([...path, 'eppConfig'], `missing: an EPP below runtime ${RUNTIME_FLOOR} needs config or configMapRef`);
  }
}

/** What Dynamo's admission or the API server would refuse, found before anything is synced. */
export function checkGraph(graph: Graph, report: Report): void {
  const { components, declared, manifest, settings } = graph;
  if (components.length === 0 || components.length > MAX_COMPONENTS) {
    report.error(['spec'], `has ${components.length} components: a graph has 1 to ${MAX_COMPONENTS}`);
  }
  for (const { key, message } of annotationFaults(manifest.metadata.annotations ?? {})) {
    report.error(['metadata', 'annotations', key], message);
  }
  const firstEpp = components.find(({ spec }) => spec.type === 'epp');
  for (const component of components) {
    const { path, eppConfig, topologyConstraint } = component.declared;
    for (const pod of podsOf(component)) checkPod(pod, report);
    if (component.spec.follower && settings.target === 'dcd') {
      report.error([...path, 'roles'], 'the dcd target has no templates for roles: use native, grove or operator');
    }
    if (component.spec.type === 'epp') checkEpp(component, component === firstEpp, report);
    else if (eppConfig) report.error([...path, 'eppConfig'], 'only a component of type epp has one: remove it');
    if (topologyConstraint && !declared.topologyConstraint) {
      report.error([...path, 'topologyConstraint'], 'needs spec.topologyConstraint, which names the topology: add it');
    }
    const { surge, unavailable, recreate } = budgetsOf(component.budgetAnnotations);
    const cannotUpdate = !recreate && parseInt(surge, 10) === 0 && parseInt(unavailable, 10) === 0;
    if (cannotUpdate && !isWorker(component.spec) && settings.target !== 'operator') {
      report.error(path, 'its surge and unavailable budgets are both 0, so it could never be updated: raise one to 1');
    }
  }
}

/** A worker whose type is mistyped or lost would be drained, and started again at full count outside every budget. */
export function checkRecordedWorkers({ components }: Graph, roles: readonly string[], report: Report): void {
  for (const { name, spec, declared } of components) {
    if (isWorker(spec) || !roles.includes(name)) continue;
    const type = spec.type === undefined ? 'no type' : `the type "${spec.type}"`;
    report.error(
      declared.path,
      `${name} runs as a worker, and with ${type} it would be drained: correct the type, or rename the component if it is to be no worker`,
    );
  }
}
