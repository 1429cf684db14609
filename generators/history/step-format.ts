export const SUBJECT_PREFIX = 'wavegate: ';
/** Starts the last note of a paragraph whose step belongs to a rollout. */
export const ROLLS = 'rolls ';

const TRAILER_START = 'Wavegate-Step: ';
const NONE = 'none';
/** Later releases may add fields at the end. */
const TRAILER =
  /^Wavegate-Step: ([a-z]+) (\S+) folder=(\S+)(?: sequence=(\d+))? before=([\w,]*) after=([\w,]*)(?: asked=(\w+))?(?: back-to=(\w+))?(?: source-edit=([0-9a-f]{40,64}))?(?: |$)/gm;
const HEADING = /^([a-z]+) ([^\s/]+\/[^\s:]+): (.*?)(?: \(sequence \d+\))?$/;

export interface Commit {
  readonly id: string;
  /** In epoch milliseconds. */
  readonly at: number;
  readonly author: string;
  readonly message: string;
}

/** What a trailer says of one graph's part of a commit. */
export interface StepFacts {
  readonly action: string;
  /** As `namespace/name`. */
  readonly graph: string;
  readonly folder: string;
  readonly sequence?: number;
  /** The ledger's generations, oldest first. */
  readonly before: readonly string[];
  readonly after: readonly string[];
  /** The generation that the source asks for, or null for none. Absent outside a rollout. */
  readonly asked?: string | null;
  readonly backTo?: string;
  readonly sourceEdit?: string;
}

export interface Paragraph {
  readonly action: string;
  readonly graph: string;
  readonly summary: string;
  readonly notes: readonly string[];
}

export interface RecordedStep extends StepFacts {
  readonly commit: Commit;
  /** Which paragraph of the message is its own. Most are never needed, and so never parsed. */
  readonly place: number;
  /** What is rolling, where the paragraph does not say. */
  readonly change?: string;
}

export function stepTrailer(facts: StepFacts): string {
  const fields = {
    folder: encodeURI(facts.folder),
    sequence: facts.sequence,
    before: facts.before.join(),
    after: facts.after.join(),
    asked: facts.asked === null ? NONE : facts.asked,
    'back-to': facts.backTo,
    'source-edit': facts.sourceEdit,
  };
  const pairs = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${value}`));
  return TRAILER_START + [facts.action, encodeURI(facts.graph), ...pairs].join(' ');
}

export function parseParagraph(text: string): Paragraph {
  const [heading = '', ...lines] = text.split('\n');
  const [, action = '', graph = '', summary = ''] = HEADING.exec(heading) ?? [];
  return { action, graph, summary, notes: lines.filter((line) => line.startsWith('- ')).map((line) => line.slice(2)) };
}

/** A commit for many graphs is split once. */
const splitMessages = new WeakMap<Commit, string[]>();

export function paragraphsOf(commit: Commit): string[] {
  if (!commit.message.startsWith(SUBJECT_PREFIX)) return [];
  const paragraphs = splitMessages.get(commit) ?? commit.message.split('\n\n').slice(1);
  splitMessages.set(commit, paragraphs);
  return paragraphs;
}

export function paragraphOf({ commit, place }: RecordedStep): Paragraph {
  return parseParagraph(paragraphsOf(commit)[place] ?? '');
}

function decoded(text: string): string {
  try {
    return text.includes('%') ? decodeURI(text) : text;
  } catch {
    return text;
  }
}

/** None for a person's commit, and for one of release 0.1.0. */
export function stepsIn(commit: Commit): RecordedStep[] {
  const { message } = commit;
  const steps: RecordedStep[] = [];
  if (!message.startsWith(SUBJECT_PREFIX)) return steps;
  TRAILER.lastIndex = message.lastIndexOf('\n\n');
  for (let match; (match = TRAILER.exec(message));) {
    // By index, since taking an array apart is several times slower in code that has only just started.
    steps.push({
      commit,
      place: steps.length,
      action: match[1] ?? '',
      graph: decoded(match[2] ?? ''),
      folder: decoded(match[3] ?? ''),
      sequence: match[4] ? Number(match[4]) : undefined,
      before: match[5] ? match[5].split(',') : [],
      after: match[6] ? match[6].split(',') : [],
      asked: match[7] === NONE ? null : match[7],
      backTo: match[8],
      sourceEdit: match[9],
    });
  }
  return steps;
}
