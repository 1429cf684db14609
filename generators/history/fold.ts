import { groupBy, sortedBy } from '../base/records.js';
import { paragraphOf, ROLLS, type Commit, type RecordedStep } from './step-format.js';

/** `delegated` is a rollout that Dynamo's operator makes, whose end Git never sees. */
export type Outcome = 'done' | 'rolled back' | 'aborted' | 'reverted' | 'superseded' | 'delegated' | 'under way';

export interface HistoryEvent {
  readonly action: string;
  readonly commit: Commit;
  readonly summary: string;
  /** The numbers behind a verdict. */
  readonly evidence: readonly string[];
  readonly reason?: string;
  /** For a revert, the person's commit. */
  readonly sourceEdit?: string;
}

export interface PastRollout {
  readonly from: string;
  /** Null for a removal. */
  readonly to: string | null;
  readonly change?: string;
  readonly sourceEdit?: string;
  /** In epoch milliseconds, from its first step to its last. */
  readonly startedAt: number;
  endedAt?: number;
  /** One that goes back has its outcome before it has ended. */
  outcome: Outcome;
  commits: number;
  readonly events: HistoryEvent[];
}

export interface RoleScales {
  readonly role: string;
  readonly from: number;
  to: number;
  min: number;
  max: number;
  count: number;
}

export interface GraphHistory {
  readonly folder: string;
  readonly graph: string;
  /** Oldest first, like the events. */
  readonly rollouts: PastRollout[];
  /** Those outside any rollout. */
  readonly events: HistoryEvent[];
  readonly scales: RoleScales[];
}

const EVENTS = new Set(['promote', 'hold', 'rollback', 'abort', 'retry', 'pause', 'resume', 'retire', 'adopt']);
const VERDICTS: Readonly<Record<string, Outcome>> = { rollback: 'rolled back', abort: 'aborted' };
const REASON = 'reason: ';
const COUNT_CHANGE = /([\w.-]+): (?:\w+ )?(\d+) -> (\d+)/g;

function eventOf(step: RecordedStep): HistoryEvent {
  const { action, commit, asked } = step;
  const { summary, notes } = paragraphOf(step);
  const lines = asked === undefined ? notes : notes.slice(0, -1);
  const reason = lines.findLast((line) => line.startsWith(REASON))?.slice(REASON.length);
  return { action, commit, summary, evidence: lines.filter((line) => !line.startsWith(REASON)), reason };
}

function addScales(scales: RoleScales[], step: RecordedStep): void {
  for (const [, role = '', ...counts] of paragraphOf(step).summary.matchAll(COUNT_CHANGE)) {
    const [from = 0, to = 0] = counts.map(Number);
    const known = scales.find((each) => each.role === role);
    if (!known) scales.push({ role, from, to, min: Math.min(from, to), max: Math.max(from, to), count: 1 });
    // A step that only carries out the last scale is not another.
    else if (known.to !== to)
      Object.assign(known, { to, min: Math.min(known.min, to), max: Math.max(known.max, to), count: known.count + 1 });
  }
}

function rolloutFrom(step: RecordedStep): PastRollout | undefined {
  const { asked, before, backTo, action, commit, sourceEdit } = step;
  const from = backTo ?? before.find((id) => id !== asked);
  if (asked === undefined || from === undefined || (backTo && !VERDICTS[action])) return undefined;
  const lastNote = paragraphOf(step).notes.at(-1);
  const change = lastNote?.startsWith(ROLLS) ? lastNote.slice(ROLLS.length) : step.change;
  return { from, to: asked, change, sourceEdit, startedAt: commit.at, outcome: 'under way', commits: 0, events: [] };
}

function isGoingBack({ outcome }: PastRollout): boolean {
  return outcome !== 'under way';
}

/** Whether the step belongs to another rollout than the one that is open. */
function leaves(open: PastRollout, { asked, backTo }: RecordedStep): boolean {
  if (asked === undefined || asked === open.from) return false;
  return asked !== open.to || (isGoingBack(open) && !backTo);
}

function extend(open: PastRollout, step: RecordedStep): void {
  const { action, asked, after, commit, sourceEdit } = step;
  open.commits++;
  if (EVENTS.has(action)) open.events.push(eventOf(step));
  // A removal, or a rollout that only made room, leaves no other generation to go back from.
  const refills = asked === undefined && action === 'surge' && after.join() === open.from;
  if (!isGoingBack(open) && (asked === open.from || refills)) {
    open.outcome = 'reverted';
    open.events.push({ action: 'revert', commit, summary: `back to ${open.from}`, evidence: [], sourceEdit });
  }
  if (!isGoingBack(open)) open.outcome = VERDICTS[action] ?? open.outcome;
  if (after.length > 1 || (after[0] ?? null) !== (isGoingBack(open) ? (step.backTo ?? open.from) : open.to)) return;
  open.endedAt = commit.at;
  const isDelegated = open.commits === 1 && paragraphOf(step).summary.endsWith("Dynamo's operator rolls");
  if (!isGoingBack(open)) open.outcome = isDelegated ? 'delegated' : 'done';
}

function foldGraph(steps: readonly RecordedStep[], since: number): Omit<GraphHistory, 'folder' | 'graph'> {
  const rollouts: PastRollout[] = [];
  const events: HistoryEvent[] = [];
  const scales: RoleScales[] = [];
  for (const step of steps) {
    const { action, commit } = step;
    let open = rollouts.at(-1);
    if (open && open.endedAt === undefined && leaves(open, step)) {
      open.endedAt = commit.at;
      if (!isGoingBack(open)) open.outcome = 'superseded';
    }
    if (!open || open.endedAt !== undefined) {
      open = rolloutFrom(step);
      if (open) rollouts.push(open);
    }
    if (open) extend(open, step);
    if (commit.at < since) continue;
    if (!open && EVENTS.has(action)) events.push(eventOf(step));
    if (action === 'scale' || (!open && (action === 'surge' || action === 'drain'))) addScales(scales, step);
  }
  return { rollouts: rollouts.filter(({ endedAt = Infinity }) => endedAt >= since), events, scales };
}

/** Folds steps, oldest first, into rollouts. One that reaches into the time `since` is given whole. */
export function foldHistory(steps: readonly RecordedStep[], since = 0): GraphHistory[] {
  const histories = [...groupBy(steps, ({ folder }) => folder)].flatMap(([folder, inFolder]) =>
    [...groupBy(inFolder, ({ graph }) => graph)].map(([graph, own]) => ({ folder, graph, ...foldGraph(own, since) })),
  );
  return sortedBy(
    histories.filter(({ rollouts, events, scales }) => rollouts.length + events.length + scales.length > 0),
    ({ folder, graph }) => `${folder}\0${graph}`,
  );
}
