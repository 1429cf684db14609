import { namespacedName, type ObjectName } from '../kube/manifest.js';
import type { FieldChange } from '../plan/changes.js';
import type { RolloutPlan, Verdict } from '../plan/plan-graph.js';
import type { PoolPlan } from '../policy/pool-plan.js';

/** One object's difference, as the lines of a unified diff. */
export interface ObjectDiff {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** The name of its counterpart in the generation that it replaces. */
  readonly predecessor?: string;
  readonly change: 'added' | 'changed' | 'removed';
  readonly lines: readonly string[];
}

/** Stable names, gravest first. */
const CALLOUT_KINDS = [
  'downtime',
  'removed',
  'held',
  'model',
  'nodes',
  'order',
  'ledger',
  'gate',
  'blocked',
  'floor',
  'unrecorded',
] as const;
export type CalloutKind = (typeof CALLOUT_KINDS)[number];

/** What a reviewer must not miss. */
export interface Callout {
  readonly kind: CalloutKind;
  /** A graph, an object or a folder. */
  readonly subject: string;
  /** Where the subject is. One name may be in several. */
  readonly folder?: string;
  readonly message: string;
  readonly details: readonly string[];
  /** On a `ledger` call-out: a ledger that was already recorded is rewritten, moved or deleted. */
  readonly movesLedger?: boolean;
}

export interface GraphPreview extends ObjectName {
  readonly folder: string;
  /** Of the fleet file. */
  readonly group?: string;
  /** What this change does, leaving aside any rollout that was under way before it. */
  readonly verdict: Verdict;
  readonly generation: string | null;
  readonly predecessor?: string;
  /** Why pods with GPUs restart, or for a rescale the counts that change. */
  readonly causes: readonly FieldChange[];
  /** Whether pods other than workers may be replaced. */
  readonly restartsOthers: boolean;
  /** Absent unless the change leads to steps, or alters those that lay ahead. */
  readonly plan?: Omit<RolloutPlan, 'causes'>;
  /** Of the plan, or of a first install. */
  readonly peakGpus?: number;
  /** Why its budgets cannot be kept. This is among the errors too. */
  readonly refusal?: string;
  /** Its folder does not render. This is what the change would do if it left the faulty files as the base has them. */
  readonly provisional?: true;
  /** Present if the change alters the autoscaler's range, or the workers that it scales. */
  readonly autoscaling?: RolloutPlan['autoscaling'];
  readonly notes: readonly string[];
  readonly diffs: readonly ObjectDiff[];
}

export interface FolderPreview {
  readonly path: string;
  readonly graphs: readonly GraphPreview[];
  /** Of the objects that belong to no graph, such as a recipe's. */
  readonly diffs: readonly ObjectDiff[];
  readonly callouts: readonly Callout[];
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
  /** Present if it does not render: the graphs of which nothing can be told. */
  readonly unknown?: readonly ObjectName[];
}

export interface BrokenFolder {
  readonly folder: string;
  readonly errors: readonly string[];
  /** Its other graphs are among the preview's, as `provisional`. */
  readonly unknown: readonly ObjectName[];
}

/** What merging `head` into `base` would do. Secret values are hidden in all of it. */
export interface Preview {
  readonly base: string;
  readonly head: string;
  /** The most disruptive first. */
  readonly graphs: readonly GraphPreview[];
  readonly others: readonly { readonly folder: string; readonly diffs: readonly ObjectDiff[] }[];
  /** The folders that do not render. */
  readonly broken: readonly BrokenFolder[];
  /** Those in which something rolls or grows after the merge. */
  readonly pools: readonly PoolPlan[];
  readonly callouts: readonly Callout[];
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
}

export const VERDICTS: readonly Verdict[] = ['remove', 'held', 'rollout', 'rescale', 'install', 'unchanged'];

export function previewOf(
  base: string,
  head: string,
  folders: readonly FolderPreview[],
  fleet?: { readonly pools: readonly PoolPlan[]; readonly errors: readonly string[] },
): Preview {
  const rankOf = ({ verdict, diffs }: GraphPreview): number => VERDICTS.indexOf(verdict) * 2 + (diffs.length ? 0 : 1);
  return {
    base,
    head,
    graphs: folders.flatMap(({ graphs }) => graphs).sort((left, right) => rankOf(left) - rankOf(right)),
    others: folders.filter(({ diffs }) => diffs.length > 0).map(({ path, diffs }) => ({ folder: path, diffs })),
    callouts: folders
      .flatMap(({ path, callouts }) => callouts.map((callout) => ({ ...callout, folder: path })))
      .sort((left, right) => CALLOUT_KINDS.indexOf(left.kind) - CALLOUT_KINDS.indexOf(right.kind)),
    broken: folders.flatMap(({ path, errors, unknown }) => (unknown ? { folder: path, errors, unknown } : [])),
    pools: fleet?.pools ?? [],
    // Overlays of one broken base all report the same fault.
    errors: [...new Set([...(fleet?.errors ?? []), ...folders.flatMap(({ errors }) => errors)])],
    warnings: [...new Set(folders.flatMap(({ warnings }) => warnings))],
  };
}

export function isTouched({ verdict, diffs, plan, autoscaling }: GraphPreview): boolean {
  return verdict !== 'unchanged' || diffs.length > 0 || plan !== undefined || autoscaling !== undefined;
}

/** A ledger that is moved may be that of any graph in its folder. */
export function isAbout({ folder, subject, movesLedger }: Callout, graph: GraphPreview): boolean {
  return folder === graph.folder && (movesLedger === true || subject === namespacedName(graph));
}

/** The call-outs that mean lost requests, or may. */
export function isGrave({ kind, movesLedger }: Callout): boolean {
  return movesLedger === true || ['downtime', 'removed', 'held'].includes(kind);
}

export function hasDifferences({ graphs, others, callouts }: Preview): boolean {
  return graphs.some(isTouched) || others.length > 0 || callouts.length > 0;
}

export type Disruption = 'restart' | 'downtime';

/** A graph that leaves the source and a ledger that is moved count as both, and a change that may drain nodes or strand their tuning as a restart. */
export function causesDisruption({ graphs, callouts }: Preview, disruption: Disruption): boolean {
  if (callouts.some(isGrave)) return true;
  if (disruption === 'downtime') return false;
  return (
    graphs.some(({ verdict }) => verdict === 'rollout') ||
    callouts.some(({ kind }) => kind === 'nodes' || kind === 'order')
  );
}
