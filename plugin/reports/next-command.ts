import { COMPONENT_LABEL, GRAPH_LABEL } from '../../generators/kube/keys.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { GraphStatus } from '../../generators/rollout/status.js';

function quoted(word: string): string {
  return /^[\w./@=,:][\w./@=,:-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** What a suggested command needs, to look where the one that suggests it has looked. */
export interface Whereabouts {
  readonly branch?: string;
  readonly context?: string;
  readonly fleet?: string;
  /** A status's folder, as the user would type it. */
  folderOf?(path: string): string;
}

export function nextCommand(
  status: GraphStatus,
  path: string,
  { branch, fleet, ...flags }: Whereabouts,
): string | undefined {
  const { reason, state, namespace, name, next } = status;
  if (next) return next;
  const context = status.context ?? flags.context;
  const inContext = context ? ['--context', quoted(context)] : [];
  const [onBranch, inFleet] = [branch ? ['--branch', quoted(branch)] : [], fleet ? ['--fleet', quoted(fleet)] : []];
  const wavegate = (command: string, ...words: string[]): string =>
    ['wavegate', command, quoted(path), ...words, ...onBranch, ...inFleet].join(' ');
  const plan = (...flags: string[]): string => ['wavegate plan', ...flags, quoted(path), ...inFleet].join(' ');
  const describe = (kind: string, selector: string): string =>
    ['kubectl', ...inContext, 'describe', kind, '-n', namespace, '-l', selector].join(' ');
  const describePods = describe('pods', `${GRAPH_LABEL}=${name},${COMPONENT_LABEL}`);
  const thisGraph = ['--graph', quoted(namespacedName(status)), '--push'];
  switch (reason) {
    // What comes next here depends on what the user meant, and a command would be pasted.
    case undefined:
    case 'SourceMissing':
    case 'CopiedLedger':
    case 'WrongCluster':
    case 'ModelsDropped':
    case 'RolledBack':
    case 'WaitingForGroup':
    case 'OutsideWindow':
    case 'WaitingForGpus':
      return undefined;
    case 'PoolTooSmall':
    case 'FleetBroken':
      return plan('--recursive');
    case 'Unreachable':
      return ['kubectl', ...inContext, 'get', 'pods', '-n', namespace].join(' ');
    case 'StepReady':
    case 'SyncHeld':
    case 'PushRefused':
      return wavegate('advance', '--push', ...inContext);
    case 'Paused':
      return wavegate('resume', '--push', '--graph', name);
    case 'AwaitingPromotion':
      return wavegate('promote', ...thisGraph);
    case 'CanaryFailed':
      return wavegate('abort', ...thisGraph);
    case 'ClusterAhead':
    case 'UnknownGeneration':
      // Without --push, it would start a local branch of that name from the source's.
      return branch ? wavegate('adopt', '--push', ...inContext) : `git pull && ${wavegate('adopt', ...inContext)}`;
    case 'Orphaned':
      return `${wavegate('adopt', ...thisGraph, ...inContext)} && ${wavegate('retire', ...thisGraph)}`;
    case 'BudgetTooSmall':
      return plan();
    case 'Unreadable':
      return describe('configmaps,deployments', `${GRAPH_LABEL}=${name}`);
    case 'DgdMissing':
    case 'DgdPending':
    case 'DgdFailed':
    case 'DgdUnreadable':
      return ['kubectl', ...inContext, 'describe', 'dynamographdeployment', '-n', namespace, name].join(' ');
    case 'PodsFailing':
    case 'PodsUnschedulable':
      return describePods;
    case 'WaitingForSync':
    case 'AwaitingSuccessor':
    case 'Holding':
    case 'NoVerdict':
      return wavegate('advance', '--watch', '--push', ...inContext);
    case 'PodsStarting':
    case 'Soaking':
    case 'NotRoutable':
    case 'NoAnswer':
    case 'PodsTerminating':
      return state === 'stalled' ? describePods : wavegate('advance', '--watch', '--push', ...inContext);
  }
}

/** Without `path`, each command names its graph's own folder. */
export function withNextCommands(
  statuses: readonly GraphStatus[],
  path: string | undefined,
  whereabouts: Whereabouts,
): GraphStatus[] {
  const folderOf = (status: GraphStatus): string => path ?? whereabouts.folderOf?.(status.path) ?? status.path;
  return statuses.map((status) => ({ ...status, next: nextCommand(status, folderOf(status), whereabouts) }));
}
