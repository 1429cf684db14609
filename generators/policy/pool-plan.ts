import { sum } from '../base/arithmetic.js';
import type { Diagnostic } from '../base/diagnostics.js';
import type { Fleet } from '../config/fleet-config.js';
import { namespacedName } from '../kube/manifest.js';
import { steadyCluster } from '../planner/cluster-model.js';
import { checkBudgets } from '../planner/budget-check.js';
import { projectRollout } from '../planner/projection.js';
import type { FolderProject } from '../project/project.js';
import { resolveRollout, type Rollout } from '../project/rollout.js';
import { claimOf, withGpuLimit } from './claims.js';
import { leastGpus, sharePool, type Claim } from './pool.js';

/** This is also the format of `pools` in `plan -o json` and `preview -o json`. */
export interface PoolPlan {
  readonly group: string;
  readonly gpus: number;
  /** The most that is reserved at once. */
  readonly peakGpus: number;
  /** Of pod start-up, one after another, until all have ended. */
  readonly rounds: number;
  /** In the order in which they start. */
  readonly queue: readonly {
    readonly graph: string;
    readonly afterRounds: number;
    readonly rounds: number;
    readonly gpus: number;
  }[];
}

function excessText(group: string, gpus: number, finalSize: number): string {
  return `the graphs of ${group} come to ${finalSize} GPUs, but its pool has ${gpus}: raise gpus, or lower a count`;
}

/** Says how many GPUs would do. */
export function poolRefusal(group: string, gpus: number, claim: Claim, all: readonly Claim[]): string {
  const finalSize = sum(all, ({ after }) => after);
  if (claim.after > claim.before && finalSize > gpus) return excessText(group, gpus, finalSize);
  const need = leastGpus(claim) + sum(all, (other) => (other === claim ? 0 : Math.max(other.before, other.after)));
  return `it needs ${leastGpus(claim)} GPUs to roll, more than the other graphs leave of the ${gpus} of ${group}: raise gpus to ${need}, or let it drain first with a larger unavailable budget`;
}

interface Member {
  readonly name: string;
  readonly rollout: Rollout;
  claim: Claim;
  endsAt?: number;
}

function atSize(claim: Claim, kind: Claim['kind'], size: number): Claim {
  const before = kind === 'resting' ? size : claim.before;
  return { ...claim, kind, recorded: size, held: size, before, keeps: size, peakWithin: () => size };
}

function membersOf(projects: readonly FolderProject[]): Member[] {
  return projects.flatMap(({ graphs, config }) =>
    graphs.map((graph) => {
      const rollout = resolveRollout(graph, config);
      const observation = steadyCluster(rollout.state, config.soakSeconds);
      const isHeld = graph.absence?.kind === 'held' || checkBudgets(rollout) !== undefined;
      const claim = claimOf({ rollout, ledger: graph.ledger, observation, isHeld, rise: 0 });
      return {
        name: namespacedName(graph),
        rollout,
        claim: claim.kind === 'resting' ? atSize(claim, 'resting', claim.after) : claim,
      };
    }),
  );
}

/** Plays the pool's own rule, on a cluster where every round takes as long and every hold passes. */
function playPool(group: string, gpus: number, members: readonly Member[]): { plan: PoolPlan; refusals: string[] } {
  const queue: PoolPlan['queue'][number][] = [];
  let peakGpus = 0;
  for (let round = 0; ;) {
    const shares = sharePool(
      gpus,
      members.map(({ claim }) => claim),
    );
    peakGpus = Math.max(
      peakGpus,
      sum(shares.values(), ({ reserved }) => reserved),
    );
    const all = members.map(({ claim }) => claim);
    const refused = members.filter(({ claim }) => shares.get(claim)?.verdict === 'refuse');
    const refusals = refused.map(({ name, claim }) => `graph ${name}: ${poolRefusal(group, gpus, claim, all)}`);
    let hasYielded = false;
    for (const member of members.filter(
      ({ claim, endsAt }) => endsAt === undefined && !['resting', 'held'].includes(claim.kind),
    )) {
      const { verdict, reserved = 0 } = shares.get(member.claim) ?? {};
      if (verdict === 'yield') {
        const { before } = member.claim;
        member.claim = { ...member.claim, kind: 'waiting', recorded: before, held: before, keeps: before };
        hasYielded = true;
      }
      if (verdict !== 'go') continue;
      const { rounds } = projectRollout(withGpuLimit(member.rollout, reserved));
      queue.push({ graph: member.name, afterRounds: round, rounds, gpus: reserved });
      Object.assign(member, { endsAt: round + rounds, claim: atSize(member.claim, 'returning', reserved) });
    }
    if (hasYielded) continue;
    const running = members.filter(({ claim, endsAt }) => endsAt !== undefined && claim.kind !== 'resting');
    if (running.length === 0) {
      const finalSize = sum(all, ({ after }) => after);
      return {
        plan: { group, gpus, peakGpus, rounds: round, queue },
        refusals: refusals.length === 0 && finalSize > gpus ? [excessText(group, gpus, finalSize)] : refusals,
      };
    }
    round = Math.min(...running.map(({ endsAt = 0 }) => endsAt));
    for (const member of running.filter(({ endsAt }) => endsAt === round))
      member.claim = atSize(member.claim, 'resting', member.claim.after);
  }
}

/** For each group that has a pool. `projects` must hold all of its folders, or none. */
export function planPools(
  fleet: Fleet,
  projects: readonly FolderProject[],
): { pools: PoolPlan[]; faults: Diagnostic[] } {
  const played = fleet.groups.flatMap(({ name, gpus }, at) => {
    const own = projects.filter(({ group }) => group?.name === name);
    return gpus === undefined || own.length === 0 ? [] : [{ at, ...playPool(name, gpus, membersOf(own)) }];
  });
  return {
    pools: played.map(({ plan }) => plan),
    faults: played.flatMap(({ at, refusals }) =>
      refusals.map((message) => ({ origin: fleet.origin, path: ['groups', at, 'gpus'], message })),
    ),
  };
}
