import { InputError } from '../base/diagnostics.js';
import { groupOf, type Fleet } from '../config/fleet-config.js';
import type { InstallSettings } from './settings.js';

/** Argo CD's name for the cluster that it runs in. */
const UNNAMED_HUB = 'in-cluster';

export type FleetPart = Pick<InstallSettings, 'hub' | 'hasGraphs' | 'hasSyncer'>;

function contextsBeyondHub({ groups, syncerContext = UNNAMED_HUB }: Fleet): string[] {
  return [...new Set(groups.flatMap(({ context = syncerContext }) => (context === syncerContext ? [] : [context])))];
}

/** What the cluster that runs `advance` holds. `folders` are the Wavegate folders that it follows, as far as known. */
export function hubPart(fleet: Fleet | undefined, folders: readonly string[]): FleetPart {
  const otherContexts = fleet ? contextsBeyondHub(fleet) : [];
  if (!fleet || (!fleet.syncerContext && fleet.groups.every(({ context }) => !context)))
    return { hasGraphs: true, hasSyncer: true };
  const groups = [...fleet.groups, ...folders.map((folder) => groupOf(fleet, folder))];
  const hasGraphs = groups.length === 0 || groups.some((group) => !otherContexts.includes(group?.context ?? ''));
  const hub = { context: fleet.syncerContext ?? UNNAMED_HUB, otherContexts };
  return { hub, hasGraphs, hasSyncer: hasGraphs || fleet.syncerContext !== undefined };
}

/** What a cluster holds that `advance` reaches from the hub. */
export function clusterPart(fleet: Fleet, context: string): FleetPart {
  const contexts = contextsBeyondHub(fleet);
  if (contexts.includes(context)) return { hasGraphs: true, hasSyncer: fleet.syncerContext === undefined };
  throw new InputError(
    context === (fleet.syncerContext ?? UNNAMED_HUB)
      ? `--cluster ${context} is the hub: leave the flag out`
      : `--cluster ${context}: no group of ${fleet.origin.file} has this context (beside the hub, it has: ${contexts.join(', ') || 'none'})`,
  );
}
