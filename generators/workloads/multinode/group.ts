import type { StringMap } from '../../base/records.js';
import type { ComponentSpec } from '../../graph/model.js';
import { hasGate } from '../../graph/runtime-version.js';
import type { Pod } from '../pod.js';

/** How the pods of one replica find each other. The kubelet expands `$(NAME)`; the rest needs a shell. */
export interface Group {
  readonly leader: string;
  /** The rank of a pod other than the leader, as an argument and as a term of shell arithmetic. */
  readonly rank: string;
  readonly rankTerm: string;
  /** The same, as the value of a variable. */
  readonly rankVariable: string;
  /** The host of each rank from 1, as shell text. */
  followerHost(rank: number): string;
}

export interface GroupPods {
  readonly leader: Pod;
  readonly follower: Pod;
}

export const RENDEZVOUS_PORT = '29500';

export const LWS_GROUP: Group = {
  leader: '$(LWS_LEADER_ADDRESS)',
  rank: '$(LWS_WORKER_INDEX)',
  rankTerm: 'LWS_WORKER_INDEX',
  rankVariable: '$(LWS_WORKER_INDEX)',
  followerHost: (rank) => `$(echo "$LWS_LEADER_ADDRESS" | sed 's/\\./-${rank}./')`,
};

export function groveGroup(leaderClique: string, followerClique: string): Group {
  const host = (clique: string, index: number): string =>
    `$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-${clique}-${index}.$(GROVE_HEADLESS_SERVICE)`;
  return {
    leader: host(leaderClique, 0),
    rank: '$((GROVE_PCLQ_POD_INDEX + 1))',
    rankTerm: '(GROVE_PCLQ_POD_INDEX + 1)',
    rankVariable: '$(GROVE_PCSG_POD_INDEX)',
    followerHost: (rank) => host(followerClique, rank - 1),
  };
}

export const RANK_VARIABLE = /DYNAMO_(RANK|LEADER_ADDRESS)/;

/** The same names under every orchestrator. Below their gate, only a pod that uses them gets them. */
export function rankVariablesOf(spec: ComponentSpec, leader: string, rank: string): StringMap {
  const { nodeCount, runtimeVersion, follower, main } = spec;
  if (!nodeCount) return {};
  const isWanted = hasGate(runtimeVersion, 'rankVariables') || follower || RANK_VARIABLE.test(JSON.stringify(main));
  return isWanted ? { DYNAMO_LEADER_ADDRESS: leader, DYNAMO_RANK: rank } : {};
}
