import { InputError } from '../../generators/base/diagnostics.js';
import { counted } from '../../generators/base/text.js';
import { formatTaint, type Taint } from '../../generators/kube/taint.js';
import { someOf } from '../../generators/nodes/node.js';
import { findOperators } from '../../generators/nodes/operator.js';
import { planUntaint, type TaintedNode } from '../../generators/nodes/stale-taints.js';
import type { Cluster } from '../cluster/client.js';
import { DEPLOYMENTS, NODES } from '../cluster/resources.js';
import { onlyNews, type Output } from './output.js';
import { MAX_ROUNDS, patchNodes } from './patch-nodes.js';

export interface UntaintOptions {
  readonly configuredTaint?: Taint;
  readonly assumeStale: boolean;
  readonly write: boolean;
}

function formatNode({ node, gateTaints }: TaintedNode): string {
  return [node.metadata.name, ...gateTaints.map(formatTaint)].join(' ');
}

/** Prints the nodes that have a gate taint, and removes it if that is allowed. True if none is left. */
export async function untaintNodes(
  cluster: Cluster,
  options: UntaintOptions,
  { print, say }: Output,
): Promise<boolean> {
  const warn = onlyNews(say);
  let written = 0;
  for (let round = 1; ; round++) {
    const nodes = await cluster.list(NODES);
    // In every namespace: an operator that was moved is still at work, and its taints are not stale.
    const operators = findOperators(await cluster.list(DEPLOYMENTS));
    const { tainted, lookalikes, refusal } = planUntaint({ ...options, nodes, operators });
    warn(
      lookalikes.map(({ node, taint }) => `warning: ${node} keeps ${formatTaint(taint)}: only its key is the gate's`),
    );

    if (tainted.length > 0 && (refusal || !options.write)) {
      for (const node of tainted) print(formatNode(node));
      say(`The taints stay on ${counted(tainted.length, 'node')}: ${refusal ?? 'add --write to remove them'}.`);
      return false;
    }
    const { conflicts, faults } = await patchNodes(cluster, {
      changes: tainted,
      patchOf: ({ otherTaints }) => ({ spec: { taints: otherTaints } }),
      onWritten(node) {
        written++;
        print(formatNode(node));
      },
    });
    if (faults.length > 0) throw new InputError(faults);
    if (conflicts.length === 0) break;
    if (round === MAX_ROUNDS) throw new InputError(`${someOf(conflicts)} kept changing: run the command again`);
  }
  say(written > 0 ? `Removed the taints from ${counted(written, 'node')}.` : 'No node has a gate taint.');
  return true;
}
