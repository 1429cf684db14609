import { InputError } from '../../generators/base/diagnostics.js';
import { groupOf } from '../../generators/config/fleet-config.js';
import type { Custody } from '../../generators/ledger/ledger.js';
import { awaitsStart, gateOf, unfinishedIn, type UnloadedFolder } from '../../generators/policy/gates.js';
import { desiredGenerationId } from '../../generators/project/desired-generation.js';
import type { FolderProject } from '../../generators/project/project.js';
import type { FolderGraph } from '../folder/select-graphs.js';
import type { EditContext } from './edit-ledgers.js';

const GATE_WORDS: Record<string, string> = { WaitingForGroup: 'the groups before it', OutsideWindow: 'its window' };

/**
 * Lets a graph past the gate that holds its start, as far as Git and the clock tell. Only a cluster shows an earlier
 * group that does not serve, so where nothing else holds it, that is the gate that is meant.
 */
export async function gatePromotion(
  { project, graph }: FolderGraph,
  context: EditContext,
): Promise<{ summary: string; custody: Custody } | undefined> {
  const { fleet } = context;
  const [group, fingerprint] = [groupOf(fleet, project.path), graph.source?.fingerprint];
  if (!fleet || !group || !fingerprint || !awaitsStart(graph)) return undefined;
  if (fleet.faults.length > 0) throw new InputError(fleet.faults);
  const view = { faults: [], projects: [] as FolderProject[], unloaded: [] as UnloadedFolder[] };
  for (const earlier of fleet.groups.filter(({ name }) => group.after.includes(name))) {
    for (const path of context.foldersUnder(earlier.path)) {
      const loaded = await context.load(path).catch(() => undefined);
      if (loaded) view.projects.push({ ...loaded, group: earlier });
      else view.unloaded.push({ path, group: earlier, gpus: 0 });
    }
  }
  const custody = graph.ledger?.custody;
  const past = custody?.promoted?.fingerprint === fingerprint ? custody.promoted.past : [];
  const mayBeUnseen = group.after.length > 0 && !past.includes('WaitingForGroup');
  const gateUnder = (noted: Custody | undefined): string | undefined => {
    const ledger = graph.ledger && { ...graph.ledger, custody: noted };
    return gateOf({ ...graph, ledger }, group, view, Date.now(), (name) => unfinishedIn(name, view))?.reason;
  };
  const gate = gateUnder(custody) ?? (mayBeUnseen && 'WaitingForGroup');
  if (!gate) return undefined;
  const promoted = { ...custody, promoted: { fingerprint, past: [...past, gate] } };
  const next = gateUnder(promoted);
  const rest = next ? `, but still for ${GATE_WORDS[next]}, until another promote` : '';
  return { summary: `${desiredGenerationId(graph)} need not wait for ${GATE_WORDS[gate]}${rest}`, custody: promoted };
}
