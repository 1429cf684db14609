import { namespacedName } from '../kube/manifest.js';
import { Phase } from '../ledger/ledger.js';
import type { LedgerChange, ProjectChange } from '../rollout/next-change.js';
import { courseOf, generationIds, type Course } from './course.js';
import { ROLLS, stepTrailer, SUBJECT_PREFIX } from './step-format.js';

const MAX_SUBJECT_LENGTH = 100;
/** In a commit for more graphs, the planner's routine evidence is left out. */
const MOST_GRAPHS_WITH_EVIDENCE = 100;

/** A change, and what the history is to say of it. */
export interface Entry extends ProjectChange {
  readonly course?: Course;
  /** The commit that last edited the graph's source before its rollout began. */
  readonly sourceEdit?: string;
}

export function entryOf(change: ProjectChange): Entry {
  return { ...change, course: courseOf(change) };
}

export function describeChange({ graph, action, summary }: LedgerChange): string {
  return `${action} ${namespacedName(graph)}: ${summary}`;
}

function firstThatFits(subjects: readonly (string | undefined)[], shortest: string): string {
  return subjects.find((subject) => subject && subject.length <= MAX_SUBJECT_LENGTH) ?? shortest;
}

function subjectOfOne(entry: Entry): string {
  const { action, graph, summary, course } = entry;
  const start = `${action} ${namespacedName(graph)}`;
  if (!course) return firstThatFits([describeChange(entry)], start);
  const { headline, isOver } = course;
  const whole = isOver ? undefined : `${start}: ${headline} (${summary})`;
  return firstThatFits([whole, `${start}: ${headline}`], isOver ? `${start}: ${course.ending}` : start);
}

function subjectOf(entries: readonly Entry[]): string {
  const [only] = entries;
  if (!only) return 'render the source';
  if (entries.length === 1) return subjectOfOne(only);
  const start = `${[...new Set(entries.map(({ action }) => action))].join(', ')} for ${entries.length} graphs`;
  const headlines = [...new Set(entries.flatMap(({ course }) => course?.headline ?? []))];
  const ended = entries.filter(({ course }) => course?.isOver).length;
  return firstThatFits(
    [headlines[0] && `${start}: ${headlines.join(', ')}`],
    ended > 0 ? `${start}: ${ended} ended` : start,
  );
}

/** Text that is kept to its own line can pass for no other line, and so for no trailer. */
function oneLine(text: string): string {
  return text.replace(/[\n\u2028\u2029]+/g, ' ');
}

function paragraphText(entry: Entry, isBrief: boolean): string {
  const { ledger, action, course } = entry;
  const sequence = ledger ? ` (sequence ${ledger.state.sequence})` : '';
  const evidence = isBrief && Phase.safeParse(action).success ? [] : entry.evidence;
  const notes = course ? [...evidence, ROLLS + course.change] : evidence;
  return [describeChange(entry) + sequence, ...notes.map((line) => `- ${line}`)].map(oneLine).join('\n');
}

function trailerOf({ action, graph, path, ledger, course, sourceEdit }: Entry): string {
  return stepTrailer({
    action,
    graph: namespacedName(graph),
    folder: path,
    sequence: ledger?.state.sequence,
    before: generationIds(graph.ledger),
    after: generationIds(ledger),
    asked: course?.asked,
    backTo: course?.backTo,
    sourceEdit,
  });
}

/** A paragraph and a trailer for each graph, in the same order. */
export function stepMessage(entries: readonly Entry[]): { text: string; trailers: string[] } {
  const isBrief = entries.length > MOST_GRAPHS_WITH_EVIDENCE;
  const paragraphs = entries.map((entry) => paragraphText(entry, isBrief));
  return {
    text: [SUBJECT_PREFIX + oneLine(subjectOf(entries)), ...paragraphs].join('\n\n'),
    trailers: entries.map(trailerOf),
  };
}
