import type { Report } from '../base/diagnostics.js';
import { TARGET_ANNOTATION, UNAVAILABLE_ANNOTATION } from '../kube/keys.js';
import { podsOf, type Graph } from './model.js';

// A source may be written for Grove or for LeaderWorkerSet. Here the target decides which it gets.

const ENABLE_GROVE = 'nvidia.com/enable-grove';
const PROVIDER = 'nvidia.com/workload-provider';
const DISAGGREGATED_SET = 'nvidia.com/enable-disaggregatedset';

const GROVE_VARIABLE = /\$[{(]*\s*(GROVE_(?:PC|HEADLESS)\w+)/;
const LWS_VARIABLE = /\$[{(]*\s*(LWS_(?:LEADER_ADDRESS|WORKER_INDEX|GROUP_SIZE))/;

function toTarget(target: string): string {
  return `set target: ${target} in wavegate.yaml or annotate the graph ${TARGET_ANNOTATION}: ${target}`;
}

function warnOfAnnotations({ manifest, settings: { target } }: Graph, report: Report): void {
  const annotations = manifest.metadata.annotations ?? {};
  const warn = (key: string, message: string): void => report.warn(['metadata', 'annotations', key], message);
  const wishes = { [ENABLE_GROVE]: 'true', [PROVIDER]: 'grove' };
  for (const [key, forGrove] of Object.entries(wishes)) {
    const value = annotations[key]?.toLowerCase();
    if (value === undefined || (value === forGrove) === (target === 'grove')) continue;
    warn(
      key,
      `has no effect, since the target is ${target}: ${toTarget(value === forGrove ? 'grove' : 'native')}, or remove it`,
    );
  }
  if (annotations[DISAGGREGATED_SET]?.toLowerCase() === 'true') {
    warn(DISAGGREGATED_SET, 'has an effect only on the operator target: Wavegate rolls the roles together itself');
  }
}

export function warnOfOtherOrchestrator(graph: Graph, report: Report): void {
  const { target } = graph.settings;
  warnOfAnnotations(graph, report);
  for (const { path } of [graph.declared, ...graph.declared.components].flatMap(({ groveFields }) => groveFields)) {
    report.warn(
      path,
      `has an effect only on the operator target: here topologyConstraint places pods on the grove target, and ${UNAVAILABLE_ANNOTATION} sets a budget`,
    );
  }
  for (const { spec, declared } of graph.components.flatMap(podsOf)) {
    const { command, args, env = {} } = spec.main;
    const text = [command, args, Object.values(env)].flat().join('\n');
    const variable = (target === 'grove' ? LWS_VARIABLE : GROVE_VARIABLE).exec(text)?.[1];
    if (!variable || variable in env) continue;
    report.warn(
      declared.mainPath,
      `nothing sets ${variable} on the ${target} target: ${toTarget(target === 'grove' ? 'native' : 'grove')}, or use DYNAMO_RANK and DYNAMO_LEADER_ADDRESS`,
    );
  }
}
