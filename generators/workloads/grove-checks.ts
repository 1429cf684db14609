import type { Report } from '../base/diagnostics.js';
import { podsOf, type Component, type Graph } from '../graph/model.js';
import { runsOnGrove } from './grove.js';

/** Kubernetes itself has taken any printable name since 1.32. */
const VARIABLE_NAME = /^[-._a-zA-Z][-._a-zA-Z0-9]*$/;

function checkPod({ spec: { main, frontendSidecar, pod }, declared }: Component, env: object, report: Report): void {
  for (const field of ['topologySpreadConstraints', 'nodeName'] as const) {
    if (pod?.[field])
      report.error([...declared.podPath, field], 'Grove refuses this field: remove it, or use the native target');
  }
  const others = [...(pod?.containers ?? []), ...(pod?.initContainers ?? [])].flatMap(
    (container) => container.env ?? [],
  );
  const names = [...Object.keys({ ...env, ...main.env, ...frontendSidecar?.env }), ...others.map(({ name }) => name)];
  for (const name of names.filter((each) => !VARIABLE_NAME.test(each))) {
    const rule = 'use letters, digits, "_", "-" and ".", and start with no digit';
    report.error(declared.mainPath, `Grove refuses the variable name ${JSON.stringify(name)}: ${rule}`);
  }
}

/** What Grove's webhook would refuse. */
export function checkGrovePods({ components, settings }: Graph, report: Report): void {
  for (const component of components.flatMap(podsOf).filter(({ spec }) => runsOnGrove(settings, spec)))
    checkPod(component, settings.env ?? {}, report);
}
