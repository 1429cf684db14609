import { InputError } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { ClusterError } from '../cluster/cluster-error.js';
import type { FolderFaults } from '../controller/folder-faults.js';
import { isNamed, noSuchGraph } from '../folder/select-graphs.js';
import { messageOf, sayWarningsOnce } from '../system/terminal.js';
import { planAdoption, type AdoptionOptions, type AdoptionPlan } from './adoption-plan.js';
import type { AdoptionAccess, clustersOfFolders } from './clusters.js';
import type { Destination, Place } from './destination.js';
import { checkHandBack } from './giving-back.js';
import { LedgerHistory } from './history.js';
import { isChanged } from './report.js';
import { staysWithOperator } from './taking-over.js';

export interface FolderAdoption extends AdoptionPlan {
  readonly place: Place;
  readonly access: AdoptionAccess;
}

export interface AdoptionRequest extends Omit<AdoptionOptions, 'writesConfig'> {
  readonly ref?: string;
  readonly push?: boolean;
  readonly handBack?: boolean;
  readonly dryRun?: boolean;
}

/** A cluster that is down stops only its own folders. */
export function eachFolder<Item extends { place: Place }, Result>(
  faults: FolderFaults,
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const asFault = (error: unknown): never => {
    throw faults.isRecursive && error instanceof ClusterError ? new InputError(messageOf(error)) : error;
  };
  return faults.each(
    items,
    ({ place }) => place.path,
    (item) => work(item).catch(asFault),
  );
}

/** Two folders with one graph are for two clusters, and one of them would get the other's ledger. */
function checkUncontested(folder: FolderAdoption, all: readonly FolderAdoption[]): void {
  for (const other of all) {
    if (other === folder || other.access.cluster !== folder.access.cluster) continue;
    const theirs = other.adoptions.map(({ graph }) => namespacedName(graph));
    const shared = folder.adoptions.map(({ graph }) => namespacedName(graph)).find((key) => theirs.includes(key));
    if (shared)
      throw new InputError(
        `${other.place.path} holds graph ${shared} too: give each a group with its cluster's context, or adopt one at a time`,
      );
  }
}

/** Works out every folder's ledgers, and refuses what must not be done. It changes nothing. */
export async function planFolders(
  path: string,
  destination: Destination,
  accessTo: ReturnType<typeof clustersOfFolders>,
  faults: FolderFaults,
  options: AdoptionRequest,
): Promise<FolderAdoption[]> {
  const { workspace } = destination;
  const { places, scope, fleet } = await destination.locate();
  sayWarningsOnce(fleet?.faults ?? []);
  const whole = await LedgerHistory.open(path, {
    ref: options.ref,
    branch: workspace?.options.branch ?? fleet?.branch,
  });
  const planned = await eachFolder(
    faults,
    places.map((place) => ({ place })),
    async ({ place }) => {
      const access = await accessTo(fleet, place.fromTop);
      const history = whole.at(place.fromTop);
      if (!workspace) await history.checkNotOnBotBranch();
      const plan = await planAdoption(place.path, access.cluster, history, {
        ...options,
        ...scope,
        writesConfig: !workspace,
      });
      if (!options.push && plan.adoptions.some(isChanged)) await history.checkUpToDate();
      return { ...plan, place, access };
    },
  );
  const adoptions = planned.flatMap((folder) => folder.adoptions);
  if (faults.errors.length === 0) {
    const selected = [...adoptions.map(({ graph }) => graph), ...planned.flatMap(({ absent }) => absent)];
    const unknown = options.graph?.find((name) => !selected.some((graph) => isNamed(graph, name)));
    if (unknown !== undefined)
      throw noSuchGraph(
        unknown,
        planned.flatMap(({ project }) => project.graphs),
        true,
      );
    if (adoptions.length === 0)
      throw new InputError(
        `no graph under ${path} is running: check the contexts, or run \`wavegate init --recursive\` for new graphs`,
      );
    if (options.handBack && !adoptions.some(staysWithOperator))
      throw new InputError(
        '--hand-back: no graph asks for the operator target: annotate its DGD wavegate.dev/target: operator',
      );
  }
  return eachFolder(faults, planned, async (folder) => {
    checkUncontested(folder, planned);
    await checkHandBack(folder.access, folder.adoptions.filter(staysWithOperator), options);
    return folder;
  });
}
