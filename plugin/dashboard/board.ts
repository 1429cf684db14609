import { sum } from '../../generators/base/arithmetic.js';
import { formatDiagnostic, type InputError } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { Secrets } from '../../generators/preview/secrets.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import type { PoolStatus } from '../../generators/rollout/fleet-pools.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import type { ProjectSource } from '../controller/holdings.js';
import type { StatusStore } from '../controller/status-store.js';
import type { LoadedProject } from '../folder/load-project.js';
import { withNextCommands, type Whereabouts } from '../reports/next-command.js';
import { withoutCredentials } from '../system/terminal.js';

/** All that the dashboard reads. */
export interface Board {
  readonly store: StatusStore;
  readonly source: ProjectSource;
  /** The one folder, as the user gave it. Absent for many. */
  readonly path?: string;
  readonly whereabouts: Whereabouts;
  readonly isModel?: boolean;
  errors(): readonly InputError[];
  /** Why the statuses may be out of date, beside the store's failures. */
  doubts?(): readonly string[];
}

export interface Located {
  readonly project: LoadedProject;
  readonly graph: ProjectGraph;
}

/** The board at one moment, with no secret in its text. */
export interface Snapshot {
  readonly now: number;
  readonly graphs: readonly GraphStatus[];
  readonly pools: readonly PoolStatus[];
  readonly errors: readonly string[];
  readonly stale: readonly string[];
  /** Undefined for an orphan, and for a graph that has gone since its status was made. */
  locate(status: GraphStatus): Located | undefined;
}

/** Syncers, Git and people's commits quote what they were given. */
export function hidden(text: string, secrets: Secrets): string {
  return secrets.hideInFault(withoutCredentials(text));
}

export function snapshotOf(board: Board): Snapshot {
  const { store, source, path, whereabouts } = board;
  const secrets = new Secrets();
  const hide = (text: string): string => hidden(text, secrets);
  const oneLine = (text: string): string => hide(text).replaceAll('\n', ' ');
  const projects = new Map(source.holdings.projects.map((project) => [project.path, project]));
  return {
    now: Date.now(),
    graphs: withNextCommands(store.statuses, path, whereabouts).map((status) => ({
      ...status,
      message: hide(status.message),
      details: status.details.map(hide),
    })),
    pools: store.pools,
    errors: board.errors().flatMap(({ faults }) => faults.map((fault) => oneLine(formatDiagnostic(fault)))),
    stale: [...store.failures, ...(board.doubts?.() ?? [])].map(oneLine),
    locate(status) {
      const project = projects.get(status.path);
      const graph = project?.graphs.find((each) => namespacedName(each) === namespacedName(status));
      return project && graph && { project, graph };
    },
  };
}

/** Of the workers that are asked for or still stopping. Undefined where they cannot be seen. */
export function gpusHeld(status: GraphStatus, located: Located | undefined): number | undefined {
  const frozen = located?.graph.ledger?.generations;
  if (!frozen || status.roles.length === 0) return undefined;
  return sum(status.roles, ({ role, generations }) =>
    sum(generations, ({ id, asked, ready, terminating }) => {
      const gpus = frozen.find((generation) => generation.id === id)?.roles[role]?.gpus ?? 0;
      return gpus * (Math.max(asked, ready) + terminating);
    }),
  );
}
