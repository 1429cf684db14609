import type { Manifest } from '../kube/manifest.js';
import { distinctTaints, isSameTaint, type Taint } from '../kube/taint.js';
import { nodeTaints } from './node.js';
import { gateTaintsOf, NODEWRIGHT_TAINT } from './nodewright.js';
import { liveTaintOf, type Operator } from './operator.js';

export interface TaintedNode {
  readonly node: Manifest;
  readonly gateTaints: readonly Taint[];
  readonly otherTaints: readonly Taint[];
}

export interface UntaintPlan {
  readonly tainted: readonly TaintedNode[];
  /** Taints with a gate's key but another value or effect. Someone else set those, so they stay. */
  readonly lookalikes: readonly { readonly node: string; readonly taint: Taint }[];
  /** Why the gate taints must stay. Undefined when they may go. */
  readonly refusal?: string;
}

export interface UntaintInput {
  readonly nodes: readonly Manifest[];
  readonly operators: readonly Operator[];
  readonly configuredTaint?: Taint;
  readonly assumeStale: boolean;
}

function whyNotStale({ operators, assumeStale }: UntaintInput): string | undefined {
  const running = operators.find(({ isAvailable }) => isAvailable);
  if (running) return `the operator ${running.name} is running, and removes the taint from each node that it has tuned`;
  if (assumeStale) return undefined;
  const state = operators.length === 0 ? 'no operator is installed' : 'the operator has no available replica';
  return `${state}, but these nodes may still be waiting to be tuned. If they are not, add --assume-stale`;
}

export function planUntaint(input: UntaintInput): UntaintPlan {
  const { nodes, operators, configuredTaint } = input;
  const live = liveTaintOf(operators);
  // An installed operator with a taint of its own never applied NodeWright's default. With none installed, any may have.
  const stale = distinctTaints([
    ...gateTaintsOf(configuredTaint ?? live),
    ...(operators.length === 0 ? [NODEWRIGHT_TAINT] : []),
  ]);
  const isStale = (taint: Taint): boolean => stale.some((candidate) => isSameTaint(candidate, taint));
  const sorted = nodes.map((node) => {
    const taints = nodeTaints(node);
    return { node, gateTaints: taints.filter(isStale), otherTaints: taints.filter((taint) => !isStale(taint)) };
  });
  return {
    tainted: sorted.filter(({ gateTaints }) => gateTaints.length > 0),
    lookalikes: sorted.flatMap(({ node, otherTaints }) =>
      otherTaints
        .filter((taint) => stale.some(({ key }) => key === taint.key))
        .map((taint) => ({ node: node.metadata.name, taint })),
    ),
    refusal: whyNotStale(input),
  };
}
