import { sum } from '../base/arithmetic.js';
import { imageTagsOf } from '../graph/image-tags.js';
import type { Ledger } from '../ledger/ledger.js';
import { fieldChanges } from '../plan/changes.js';
import { desiredGenerationId, isRejected } from '../project/desired-generation.js';
import { rollerOf } from '../project/roller.js';
import type { LedgerChange } from '../rollout/next-change.js';

/** The rollout that a change belongs to. */
export interface Course {
  /** The generation that the source asks for. Null if the graph is being removed. */
  readonly asked: string | null;
  /** Last good, while the graph goes back to it against the source. */
  readonly backTo?: string;
  /** Such as `1.3.0 -> 1.4.0`. */
  readonly change: string;
  /** The image tags that are asked for, if they are what changes. */
  readonly newTags?: string;
  /** For a subject. */
  readonly headline: string;
  readonly isOver: boolean;
  /** For the last subject, if it has no room for the headline. */
  readonly ending: string;
}

export const REMOVAL = 'removal';
const RULINGS = ['promote', 'hold', 'rollback', 'abort', 'retry'];

export function generationIds(ledger: Ledger | undefined): string[] {
  return ledger?.state.generations.map(({ id }) => id) ?? [];
}

/** Of two generations' sources: their image tags, or else the name of a field. A value may be a secret. */
export function whatChanges(before: unknown, after: unknown): string {
  const [oldTags, newTags] = [imageTagsOf(before), imageTagsOf(after)];
  if (oldTags && newTags && oldTags !== newTags) return `${oldTags} -> ${newTags}`;
  const [first, ...others] = fieldChanges(before, after);
  return `new ${first?.field || 'workers'}${others.length > 0 ? ` and ${others.length} more` : ''}`;
}

/** With no room to surge, old replicas go before the new generation is recorded. */
function makesRoom({ action, ledger }: LedgerChange): boolean {
  if (action !== 'drain' || !ledger) return false;
  const { desired = {}, generations } = ledger.state;
  return Object.entries(desired).some(
    ([role, count]) => sum(generations, ({ roles }) => roles[role]?.replicas ?? 0) < count,
  );
}

/** A pause or a scale can come while the source asks for workers whose rollout has not begun. */
function pursues(change: LedgerChange, asked: string | null, isGoingBack: boolean): boolean {
  const { action, graph, ledger } = change;
  const isStep = action !== 'adopt' && ledger?.state.sequence !== graph.ledger?.state.sequence;
  if (asked === null) return isStep;
  if (action === 'abort' || action === 'retry') return true;
  const ids = [...generationIds(graph.ledger), ...generationIds(ledger)];
  if (!isStep && !RULINGS.includes(action)) return false;
  if (isGoingBack) return new Set(ids).size > 1;
  return ids.includes(asked) || makesRoom(change);
}

/** Absent for a change that belongs to no rollout, such as a first install, a scale at rest or a note. */
export function courseOf(change: LedgerChange): Course | undefined {
  const { action, graph, ledger } = change;
  const asked = desiredGenerationId(graph);
  const isGoingBack = isRejected({ ...graph, ledger }) && ledger?.policy?.candidate?.rejection?.goesBack === true;
  const backTo = isGoingBack ? ledger.policy?.lastGood?.generation : undefined;
  const recorded = graph.ledger?.generations ?? [];
  const old = recorded.find(({ id }) => (backTo ? id === backTo : id !== asked));
  if (!old || !pursues(change, asked, isGoingBack)) return undefined;

  const isOver = generationIds(ledger).join() === (backTo ?? asked ?? '') && !rollerOf(graph).delegate;
  const source = graph.source?.workerSource;
  const text = source ? whatChanges(old.source, source) : REMOVAL;
  const tags = imageTagsOf(source);
  const course = { asked, backTo, change: text, isOver, newTags: tags === imageTagsOf(old.source) ? undefined : tags };
  const home = backTo ? old : recorded[0]?.id === asked ? recorded[0] : undefined;
  if (!home) return { ...course, headline: isOver ? `${text} is done` : text, ending: 'done' };
  const name = course.newTags ? imageTagsOf(home.source) : home.id;
  const isVerdict = action === 'rollback' || action === 'abort';
  const headline = isOver ? `went back to ${name}` : isVerdict ? `${text} goes back` : `back to ${name}`;
  return { ...course, headline, ending: 'went back' };
}
