// A projection counts only GPUs. A new pod also waits for whatever else an old one holds.
import { fieldsOf, visitFields } from '../base/records.js';
import { needsIn } from '../graph/needs.js';
import { kindAndName, type Manifest } from '../kube/manifest.js';
import type { Generation } from '../ledger/ledger.js';
import type { Project, ProjectGraph } from '../project/project.js';
import type { Rollout } from '../project/rollout.js';

export interface Contention {
  /** No placement of the pods gets round it. */
  readonly isCertain: boolean;
  readonly message: string;
}

const WAY_OUT = 'set its surge to 0 and let a replica be unavailable, or use Recreate';

/** On the node's own network, every port of a container is one of the node's. */
function hostPortsOf({ spec }: Manifest): string[] {
  const ports = { hostPort: new Set<string>(), containerPort: new Set<string>() };
  let isOnHost = false;
  visitFields(spec, (field, key) => {
    isOnHost ||= key === 'hostNetwork' && field === true;
    if ((key === 'hostPort' || key === 'containerPort') && field) ports[key].add(`port ${Number(field)}`);
  });
  return isOnHost ? ['network', ...ports.containerPort] : [...ports.hostPort];
}

function holdingsOf(workload: Manifest): string[] {
  return [...needsIn(workload.spec), ...hostPortsOf(workload)];
}

function claimContention(role: string, claim: Manifest): Contention[] {
  const { accessModes } = fieldsOf(claim.spec);
  const modes: unknown[] = Array.isArray(accessModes) ? accessModes : [];
  const subject = `the claim ${claim.metadata.name}`;
  if (modes.includes('ReadWriteOncePod')) {
    const message = `A new ${role} cannot start beside an old one, since ${subject} is ReadWriteOncePod: ${WAY_OUT}.`;
    return [{ isCertain: true, message }];
  }
  if (modes.length === 0 || modes.some((mode) => mode !== 'ReadWriteOnce')) return [];
  const message = `A new ${role} can start only on the old one's node, since ${subject} is ReadWriteOnce. If that node has no GPUs to spare, ${WAY_OUT}.`;
  return [{ isCertain: false, message }];
}

function deviceContention(role: string, need: string): Contention {
  const message = `A new ${role} shares the devices of ${need.replace('/', ' ')} with the old one. If they cannot hold both, ${WAY_OUT}.`;
  return { isCertain: false, message };
}

/** What the surge of each role needs, and a generation that is still there holds. */
export function contentionsOf(project: Project, graph: ProjectGraph, { goal, generations }: Rollout): Contention[] {
  const workloadsOf = ({ roles }: Generation): Manifest[] => Object.values(roles).map(({ workload }) => workload);
  const held = new Set(
    generations
      .filter(({ id }) => id !== goal.generation)
      .flatMap(workloadsOf)
      .flatMap(holdingsOf),
  );
  const claims = [...project.passthrough.map(({ manifest }) => manifest), ...(graph.source?.shared() ?? [])].filter(
    ({ kind, metadata }) => kind === 'PersistentVolumeClaim' && metadata.namespace === graph.namespace,
  );
  const target = generations.find(({ id }) => id === goal.generation);
  return Object.entries(target?.roles ?? {}).flatMap(([role, { workload }]) => {
    const budgets = goal.roles[role];
    if (!budgets?.replicas || budgets.recreate || budgets.surge === 0) return [];
    const both = holdingsOf(workload).filter((holding) => held.has(holding));
    const found = [
      ...claims.filter((claim) => both.includes(kindAndName(claim))).flatMap((claim) => claimContention(role, claim)),
      ...both.filter((holding) => holding.startsWith('ResourceClaim/')).map((need) => deviceContention(role, need)),
    ];
    const onHost = both.find((holding) => !holding.includes('/'));
    if (!onHost) return found;
    const cause = onHost === 'network' ? 'both use hostNetwork' : `both need the host's ${onHost}`;
    const message = `A new ${role} cannot start on a node that has an old one, since ${cause}. If no other node has room, ${WAY_OUT}.`;
    return [...found, { isCertain: false, message }];
  });
}
