import type { Report } from '../base/diagnostics.js';
import * as keys from '../kube/keys.js';
import { COMPONENT_LABEL, GRAPH_LABEL, TARGET_ANNOTATION, WORKER_HASH_LABEL } from '../kube/keys.js';
import { dynamoModulesRunBy } from './launches.js';
import { isWorker, type Component, type ComponentSpec, type Graph } from './model.js';
import { warnOfOtherOrchestrator } from './orchestrator.js';
import { hasGate, RUNTIME_FLOOR } from './runtime-version.js';

// No field is dropped in silence: each that a target cannot honour in full is named here.

const OWN_LABELS = [GRAPH_LABEL, COMPONENT_LABEL, WORKER_HASH_LABEL, keys.NAMESPACE_LABEL, keys.SELECTOR_LABEL];
const GROVE_ONLY = 'has an effect only on the grove and operator targets';

function warnOfGraphFields({ declared, manifest, settings }: Graph, report: Report): void {
  const onGrove = settings.target === 'grove';
  const warnOfAnnotation = (key: string, message: string): void => {
    if (manifest.metadata.annotations?.[key] !== undefined) report.warn(['metadata', 'annotations', key], message);
  };
  for (const knob of keys.KNOB_ANNOTATIONS) {
    warnOfAnnotation(knob, 'has no effect here: move it to spec.annotations, or to the annotations of a component');
  }
  warnOfAnnotation(
    'nvidia.com/grove-update-strategy',
    'has no effect: workers are replaced by generation, not updated',
  );
  if (!onGrove) warnOfAnnotation(keys.KAI_QUEUE_ANNOTATION, GROVE_ONLY);
  if (declared.annotations?.[TARGET_ANNOTATION] !== undefined) {
    report.warn(['spec', 'annotations', TARGET_ANNOTATION], 'has no effect here: move it to metadata.annotations');
  }
  if (declared.topologyConstraint && !onGrove) report.warn(['spec', 'topologyConstraint'], GROVE_ONLY);
  if (declared.topologyConstraint?.packDomain && onGrove) {
    report.warn(
      ['spec', 'topologyConstraint', 'packDomain'],
      'packs each replica on its own: only the operator target can pack a whole graph',
    );
  }
  if (declared.restart?.strategy) {
    report.warn(
      ['spec', 'restart', 'strategy'],
      'has no effect: a new restart.id rolls all components within their budgets',
    );
  }
  if (declared.experimental?.kvTransferPolicy && settings.target !== 'dcd') {
    report.warn(
      ['spec', 'experimental', 'kvTransferPolicy'],
      "works only where Dynamo's operator runs, since that copies the node's label to each worker's pod",
    );
  }
}

function adviceOnType({ main }: ComponentSpec, field: string): string {
  const modules = dynamoModulesRunBy(main);
  if (modules.length === 1 && modules[0] === 'frontend') {
    return `but runs dynamo.frontend, which then finds no workers and has no HTTP Service: set ${field}: frontend`;
  }
  if (modules.includes('router')) {
    return `so its router cannot follow the workers' generation: set ${field}: worker, and begin its --endpoint with $(DYN_NAMESPACE)-$(DYN_NAMESPACE_WORKER_SUFFIX)`;
  }
  const orFrontend = modules.length === 0 ? ', or a frontend if it takes requests' : '';
  return `so it is updated in place: make it a worker, prefill or decode to roll it by generation${orFrontend}`;
}

function warnOfComponentFields(
  { name, spec, budgetAnnotations, declared }: Component,
  { settings }: Graph,
  report: Report,
): void {
  const warn = (field: string[], message: string): void => report.warn([...declared.path, ...field], message);
  if (!isWorker(spec) && spec.type !== 'frontend' && spec.type !== 'epp') {
    const type = spec.type === undefined ? 'has no type' : `has the type "${spec.type}"`;
    warn([], `${name} ${type}, ${adviceOnType(spec, declared.path[1] === 'services' ? 'componentType' : 'type')}`);
  }
  // Admission fills in 1.
  if ((declared.minAvailable ?? 1) > 1) {
    warn(
      ['minAvailable'],
      `has an effect only on the operator target: ${keys.UNAVAILABLE_ANNOTATION} sets a rollout's floor`,
    );
  }
  const isCliqueSet = settings.target === 'grove' && (isWorker(spec) || spec.nodeCount);
  if (declared.topologyConstraint && !isCliqueSet) {
    warn(['topologyConstraint'], 'has an effect only on workers on the grove target, and on the operator target');
  }
  if (declared.ingress?.enabled && spec.type !== 'frontend') warn(['ingress'], 'has an effect only on a frontend');
  if (spec.modelRef?.revision && settings.target !== 'dcd') {
    warn(['modelRef', 'revision'], 'does not reach the pods: pass the revision in their arguments too');
  }
  if (declared.eppConfig && hasGate(spec.runtimeVersion, 'nativeRustEpp')) {
    warn(['eppConfig'], `is for the EPP of runtimes below ${RUNTIME_FLOOR}: remove it, or use an older image`);
  }
  if (spec.main.env?.DYN_DEPLOYMENT_CONFIG !== undefined) {
    warn([], 'replicas and resources in DYN_DEPLOYMENT_CONFIG have no effect: set them on the component');
  }
  const strategy = budgetAnnotations[keys.STRATEGY_ANNOTATION];
  if (strategy !== undefined && strategy !== 'Recreate' && strategy !== 'RollingUpdate') {
    warn(
      [],
      `${keys.STRATEGY_ANNOTATION} is ${JSON.stringify(strategy)}, which is read as RollingUpdate: write that, or Recreate`,
    );
  }
  const ownLabels = spec.nodeCount && !isCliqueSet ? [...OWN_LABELS, 'role'] : OWN_LABELS;
  for (const label of ownLabels.filter((key) => spec.labels?.[key] !== undefined)) {
    warn([], `the label ${label} has no effect, since Wavegate sets it: remove it`);
  }
}

export function warnOfIdleFields(graph: Graph, report: Report): void {
  warnOfGraphFields(graph, report);
  warnOfOtherOrchestrator(graph, report);
  for (const component of graph.components) warnOfComponentFields(component, graph, report);
}
