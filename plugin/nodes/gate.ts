import { InputError } from '../../generators/base/diagnostics.js';
import type { Kind } from '../../generators/kube/kinds.js';
import { formatTaint } from '../../generators/kube/taint.js';
import type { GatePlan } from '../../generators/nodes/gate-plan.js';
import { eraOf, NODEWRIGHT_API, SKYHOOK_API } from '../../generators/nodes/nodewright.js';
import { findOperators } from '../../generators/nodes/operator.js';
import {
  coversNoNode,
  liveGateTaints,
  parseTunings,
  taintWaits,
  tuningWait,
} from '../../generators/nodes/readiness.js';
import { ClusterError, hasStatus, type Cluster } from '../cluster/client.js';
import { DEPLOYMENTS, NODES } from '../cluster/resources.js';
import { delay } from '../system/delay.js';
import { onlyNews } from './output.js';

/** A role that was applied with the Job takes effect within moments. A denial that lasts will not mend itself. */
const MAX_DENIALS = 3;

export interface GateResult {
  readonly state: 'open' | 'closed' | 'skipped';
  readonly reasons: readonly string[];
  readonly warnings: readonly string[];
}

async function discoverApi(cluster: Cluster, pin: string | undefined, warnings: string[]): Promise<Kind | undefined> {
  const era = eraOf(pin);
  if (await cluster.serves(NODEWRIGHT_API)) {
    if (era === 'skyhook') {
      warnings.push(
        `the operator is pinned to ${pin}, but the cluster serves NodeWrights, so those are read. ` +
          'If their CRD is left from a rollback, delete it',
      );
    }
    return NODEWRIGHT_API;
  }
  if (era === 'nodewright') {
    throw new InputError(
      `the operator is pinned to ${pin}, which reports on NodeWrights only, but the cluster does not serve ` +
        `${NODEWRIGHT_API.apiVersion}: sync the operator and its CRDs`,
    );
  }
  if (!(await cluster.serves(SKYHOOK_API))) return undefined;
  if (era === 'unknown') warnings.push('the operator has no usable version pin, so Skyhooks are read: pin its version');
  return SKYHOOK_API;
}

/** Looks once. Whatever cannot be read is thrown, so that doubt never opens the gate. */
export async function checkGate(cluster: Cluster, plan: GatePlan): Promise<GateResult> {
  const warnings: string[] = [];
  // Discovery comes first: values that suppress every tuning must not hide an operator that is not what the pin says.
  const api = await discoverApi(cluster, plan.operatorVersion, warnings);
  if (!api) return { state: 'skipped', reasons: ['the cluster serves neither NodeWrights nor Skyhooks'], warnings };
  if (plan.tunings.length === 0) return { state: 'skipped', reasons: ['no tuning is expected'], warnings };

  const gate = plan.runtimeRequired
    ? liveGateTaints(plan, findOperators(await cluster.list(DEPLOYMENTS, { namespace: plan.operatorNamespace })))
    : undefined;
  if (gate?.drift) warnings.push(gate.drift);

  const tunings = parseTunings(await cluster.list(api));
  const waits: string[] = [];
  for (const name of plan.tunings) {
    const tuning = tunings.find(({ metadata }) => metadata.name === name);
    const wait = tuningWait(tuning);
    if (wait) waits.push(`${api.kind} ${name} ${wait}`);
    else if (tuning && coversNoNode(tuning))
      warnings.push(`${api.kind} ${name} is complete on no node: check its nodeSelectors`);
  }
  // Tuning can take hours, and there is no need to list every node of the cluster all that time.
  if (gate && waits.length === 0) waits.push(...taintWaits(await cluster.list(NODES), tunings, gate));
  if (waits.length > 0) return { state: 'closed', reasons: waits, warnings };

  const reasons = plan.tunings.map((name) => `${api.kind} ${name} is complete`);
  if (gate) reasons.push(`no node has ${gate.taints.map(formatTaint).join(' or ')}`);
  return { state: 'open', reasons, warnings };
}

export interface WaitOptions {
  readonly intervalSeconds: number;
  readonly signal: AbortSignal;
  readonly say: (line: string) => void;
}

/** Looks until the gate is not closed or `signal` aborts, and gives the last outcome. An outage is waited out. */
export async function waitForGate(cluster: Cluster, plan: GatePlan, options: WaitOptions): Promise<GateResult> {
  const { intervalSeconds, signal } = options;
  const report = onlyNews(options.say);
  let denials = 0;
  for (;;) {
    const outcome = await checkGate(cluster, plan).catch((error: unknown) => {
      if (error instanceof ClusterError) return error;
      throw error;
    });
    denials = hasStatus(outcome, 401, 403) ? denials + 1 : 0;
    if (outcome instanceof ClusterError) {
      if (denials >= MAX_DENIALS) throw outcome;
      report([`waiting: ${outcome.message}`]);
    } else {
      const waits = outcome.state === 'closed' ? outcome.reasons : [];
      report([...outcome.warnings.map((line) => `warning: ${line}`), ...waits.map((line) => `waiting: ${line}`)]);
      if (outcome.state !== 'closed') return outcome;
    }
    await delay(intervalSeconds * 1000, signal);
    if (!signal.aborted) continue;
    if (outcome instanceof ClusterError) throw outcome;
    return outcome;
  }
}
