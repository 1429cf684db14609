import * as z from 'zod';
import { InputError } from '../base/diagnostics.js';
import type { Manifest } from '../kube/manifest.js';
import { formatTaint, parseTaint, type Taint } from '../kube/taint.js';
import { nodeLabels, parseLive } from './node.js';

const TAINT_VARIABLE = 'RUNTIME_REQUIRED_TAINT';
const DEPLOYMENT_NAMES = ['skyhook-operator-controller-manager', 'nodewright-controller-manager'];
const CHART_NAMES = ['skyhook-operator', 'nodewright'];

const Variable = z.object({ name: z.string(), value: z.string().optional(), valueFrom: z.unknown().optional() });
const Container = z.object({ env: z.array(Variable).default([]) });
const Deployment = z.object({
  spec: z.object({ template: z.object({ spec: z.object({ containers: z.array(Container) }) }) }),
  status: z.object({ availableReplicas: z.number().optional() }).optional(),
});

/** A live Deployment of the NodeWright operator. */
export interface Operator {
  /** `namespace/name` */
  readonly name: string;
  readonly isAvailable: boolean;
  readonly taintVariable?: z.infer<typeof Variable>;
}

/** Knows the operator by its name, its labels or its taint variable, since Helm values can change the first two. */
export function findOperators(deployments: readonly Manifest[]): Operator[] {
  return deployments.flatMap((deployment) => {
    const { name, namespace } = deployment.metadata;
    const { spec, status } = parseLive(Deployment, deployment);
    const labels = nodeLabels(deployment);
    const variables = spec.template.spec.containers.flatMap(({ env }) => env);
    const taintVariable = variables.findLast((variable) => variable.name === TAINT_VARIABLE);
    const isLabelled =
      labels['control-plane'] === 'controller-manager' && CHART_NAMES.includes(labels['app.kubernetes.io/name'] ?? '');
    if (!DEPLOYMENT_NAMES.includes(name) && !isLabelled && !taintVariable) return [];
    return [{ name: `${namespace}/${name}`, isAvailable: Boolean(status?.availableReplicas), taintVariable }];
  });
}

function taintOf({ name, taintVariable }: Operator): Taint | undefined {
  const place = { origin: { file: `Deployment ${name}` }, path: [TAINT_VARIABLE] };
  if (taintVariable?.valueFrom) {
    throw new InputError({ ...place, message: 'comes from valueFrom, so the taint is unknown: give it as a value' });
  }
  return taintVariable?.value ? parseTaint(taintVariable.value, place) : undefined;
}

/** The taint that the operator is set to, or undefined for its default. Throws if that is in any doubt. */
export function liveTaintOf(operators: readonly Operator[]): Taint | undefined {
  const taints = operators.map(taintOf);
  const texts = taints.map((taint) => (taint ? formatTaint(taint) : 'the default'));
  if (new Set(texts).size <= 1) return taints[0];
  const settings = operators.map(({ name }, index) => `${name} has ${texts[index]}`).join(', ');
  throw new InputError(`the operator's Deployments disagree on the taint (${settings}): delete the one left over`);
}
