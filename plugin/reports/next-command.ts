import { COMPONENT_LABEL, GRAPH_LABEL } from '../../generators/kube/keys.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { GraphStatus } from '../../generators/rollout/status.js';

function quoted(word: string): string {
  return /^[\w./@=,:][\w./@=,:-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The flags that say where to look, as the user gave them. */
export interface Whereabouts {
  readonly branch?: string;
  readonly context?: string;
}

export function nextCommand(status: GraphStatus, path: string, { branch, ...flags }: Whereabouts): string | undefined {
  const { reason, state, namespace, name, next } = status;
  if (next) return next;
  const context = status.context ?? flags.context;
  const inContext = context ? ['--context', quoted(context)] : [];
  const wavegate = (command: string, ...words: string[]): string =>
    ['wavegate', command, quoted(path), ...words, ...(branch ? ['--branch', quoted(branch)] : [])].join(' ');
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
      return `wavegate plan --recursive ${quoted(path)}`;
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
      return `git pull && ${wavegate('adopt', ...inContext)}`;
    case 'Orphaned':
      return `${wavegate('adopt', ...thisGraph, ...inContext)} && ${wavegate('retire', ...thisGraph)}`;
    case 'BudgetTooSmall':
      return `wavegate plan ${quoted(path)}`;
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
  return statuses.map((status) => ({ ...status, next: nextCommand(status, path ?? status.path, whereabouts) }));
}
