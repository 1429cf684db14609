import { sum } from '../base/arithmetic.js';
import { groupBy } from '../base/records.js';
import { FLEET_FILE } from '../config/fleet-config.js';
import { namespacedName } from '../kube/manifest.js';
import { someOf } from '../nodes/node.js';
import { AT_HOLD, waitsFor, type WaitReason } from '../planner/decision.js';
import { claimOf, restraintOf } from '../policy/claims.js';
import { isRefusal } from '../policy/decide-on-evidence.js';
import { MAX_GRAPHS_NAMED, type Hindrance } from '../policy/gates.js';
import { poolRefusal } from '../policy/pool-plan.js';
import { sharePool, type Claim, type Share } from '../policy/pool.js';
import type { Restraint } from '../project/restraint.js';
import type { GraphAssessment } from './assess-graph.js';
import type { ClusterView } from './cluster-view.js';
import { isDown } from './fleet-gates.js';
import { graphStatus, type GraphStatus } from './status.js';

/** This is also the format of `pools` in `status -o json`. */
export interface PoolStatus {
  readonly group: string;
  readonly gpus: number;
  readonly held: number;
  /** What is held, and what the rollouts under way will yet need. */
  readonly reserved: number;
  /** The graphs that wait for GPUs. */
  readonly queue: readonly string[];
}

export interface PoolRuling {
  readonly restraint: Restraint;
  readonly hindrance?: Hindrance;
}

const HOLDS: readonly WaitReason[] = [...AT_HOLD, 'Paused', 'CanaryFailed', 'ModelsDropped', 'PodsFailing'];

/** A rollout whose pods have no node is the pool's to untangle, however long it has waited. */
function isHeld(assessed: GraphAssessment, view: ClusterView, now: number): boolean {
  const { decision } = assessed;
  if (decision.kind !== 'wait' || decision.reason === 'PodsUnschedulable') return false;
  return isRefusal(decision) || waitsFor(decision, ...HOLDS) || graphStatus(assessed, view, now).state === 'stalled';
}

const claims = new WeakMap<object, Claim>();

function claimOfGraph(assessed: GraphAssessment, view: ClusterView, now: number): Claim {
  const { rollout, observation, graph, scaling } = assessed;
  const recorded = assessed.asRecorded ?? assessed;
  const known = claims.get(rollout);
  if (known?.kind === 'resting') return known;
  const rise = scaling?.riseGpus ?? 0;
  const claim = claimOf({
    rollout: recorded.rollout,
    ledger: graph.ledger,
    observation,
    isHeld: isHeld(recorded, view, now),
    rise,
  });
  claims.set(rollout, claim);
  return claim;
}

function hindranceOf(
  group: string,
  gpus: number,
  claim: Claim,
  { verdict }: Share,
  pool: { all: Claim[]; holders: string[] },
): Hindrance | undefined {
  if (verdict === 'go') return undefined;
  if (verdict === 'refuse')
    return {
      kind: 'wait',
      reason: 'PoolTooSmall',
      message: `It is refused, since ${poolRefusal(group, gpus, claim, pool.all)}.`,
    };
  const what = verdict === 'yield' ? 'It gives its surge back' : 'It waits for GPUs';
  const whom =
    pool.holders.length > 0
      ? someOf(pool.holders, MAX_GRAPHS_NAMED)
      : 'the graphs at rest, and pods that are terminating';
  const message = `${what}: the ${gpus} of ${group} are taken by ${whom}.`;
  return { kind: 'wait', reason: 'WaitingForGpus', message, waitsFor: pool.holders.slice(0, MAX_GRAPHS_NAMED) };
}

/** What each group's pool allows its graphs. Each is given as it would go with GPUs to spare. */
export function shareOutPools(
  graphs: readonly GraphAssessment[],
  view: ClusterView,
  now: number,
): { rulings: Map<GraphAssessment, PoolRuling>; pools: PoolStatus[] } {
  const rulings = new Map<GraphAssessment, PoolRuling>();
  const pools = [...groupBy(graphs, ({ project }) => project.group?.name).values()].flatMap((members) => {
    const { name: group = '', gpus } = members[0]?.project.group ?? {};
    if (gpus === undefined) return [];
    const unloaded = sum(view.fleet?.unloaded ?? [], (folder) => (folder.group.name === group ? folder.gpus : 0));
    const owners = new Map(members.map((assessed) => [claimOfGraph(assessed, view, now), assessed]));
    const all = [...owners.keys()];
    const shares = [...sharePool(gpus - unloaded, all)];
    const namesOf = (test: (claim: Claim, share: Share) => boolean): string[] =>
      shares.flatMap(([claim, share]) =>
        test(claim, share) ? namespacedName(owners.get(claim)?.graph ?? { name: '' }) : [],
      );
    const holders = namesOf(
      ({ kind, keeps, before }, { verdict }) =>
        verdict === 'yield' || (verdict === 'go' && kind !== 'resting' && (kind !== 'held' || keeps > before)),
    );
    for (const [claim, share] of shares) {
      const assessed = owners.get(claim);
      const isFree = (claim.kind === 'resting' || claim.kind === 'held') && share.rise === claim.rise;
      if (assessed && !isFree)
        rulings.set(assessed, {
          restraint: restraintOf(claim, share, isDown(assessed)),
          hindrance: hindranceOf(group, gpus, claim, share, {
            all,
            holders: holders.filter((name) => name !== namespacedName(assessed.graph)),
          }),
        });
    }
    const [held, reserved] = [sum(all, (claim) => claim.held), sum(shares, ([, share]) => share.reserved)];
    const queue = namesOf((_claim, { verdict }) => verdict === 'wait' || verdict === 'yield');
    return [{ group, gpus, held: held + unloaded, reserved: reserved + unloaded, queue }];
  });
  return { rulings, pools };
}

function commonFolder(statuses: readonly GraphStatus[]): string {
  const [first = [], ...others] = statuses.map(({ path }) => path.split('/'));
  const end = first.findIndex((part, at) => others.some((parts) => parts[at] !== part));
  return first.slice(0, end < 0 ? undefined : end).join('/') || '.';
}

/** With no pool, rollouts that each fit alone can leave one another no GPU. */
export function namingRivals(statuses: readonly GraphStatus[], graphs: readonly GraphAssessment[]): GraphStatus[] {
  const isSurging = ({ roles }: GraphStatus): boolean =>
    roles.some(({ generations }) => generations.filter(({ asked }) => asked > 0).length > 1);
  const surging = statuses.some(({ reason }) => reason === 'PodsUnschedulable') ? statuses.filter(isSurging) : [];
  return statuses.map((status, at) => {
    const group = graphs[at]?.project.group;
    const rivals = status.reason === 'PodsUnschedulable' ? surging.filter((other) => other !== status) : [];
    if (rivals.length === 0 || group?.gpus !== undefined) return status;
    const line = group
      ? `gpus: N to the group ${group.name}`
      : `groups: [{name: pool, path: ${commonFolder([status, ...rivals])}, gpus: N}]`;
    const advice = `the rollouts of ${someOf(rivals.map(namespacedName), MAX_GRAPHS_NAMED)} hold GPUs too: to make them take turns, add ${line} in ${FLEET_FILE}, where N is the GPUs that they share`;
    return { ...status, details: [advice, ...status.details] };
  });
}
