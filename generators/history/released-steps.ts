import { posix } from 'node:path';
import { isAtOrBelow } from '../config/fleet-config.js';
import { LEDGER_FOLDER } from '../config/config.js';
import {
  paragraphsOf,
  parseParagraph,
  SUBJECT_PREFIX,
  type Commit,
  type Paragraph,
  type RecordedStep,
} from './step-format.js';

// Release 0.1.0 writes no trailers, so its steps are worked out from their messages and from the files that they changed.

export interface ChangedFile {
  readonly path: string;
  /** Absent if the file was deleted. */
  readonly blob?: string;
}

export interface CommitFiles {
  readonly id: string;
  readonly parents: readonly string[];
  readonly files: readonly ChangedFile[];
}

const GENERATION_FILE = /(?:^|\/)\.wavegate\/[^/]+\/generation-(\w+)\.json$/;
const TARGET = /^record (\w+)|^[\w.-]+: (\w+) \d+ -> \d+/;

export function isLedgerFile(path: string): boolean {
  return `/${path}`.includes(`/${LEDGER_FOLDER}/`);
}

/** The id of the generation that a file of a ledger holds, if it holds one. */
export function generationIn(path: string): string | undefined {
  return GENERATION_FILE.exec(path)?.[1];
}

function askedBy({ action, summary, notes }: Paragraph, before: string[], after: string[]): string | null | undefined {
  if (after.length < before.length && after.length < 2) return after[0] ?? null;
  const roles = notes.filter((note) => note.includes(' serving, '));
  if (roles.length > 0 && roles.every((note) => note.endsWith('no longer in the source'))) return null;
  if (after.some((id) => !before.includes(id))) return after.at(-1);
  if (action !== 'surge' || summary.includes('(consolidating')) return undefined;
  const [, recorded, raised] = TARGET.exec(summary) ?? [];
  return recorded ?? raised;
}

/** The steps of the `released` commits. `log` is oldest first, and has people's commits too. */
export function releasedSteps(
  log: readonly CommitFiles[],
  commits: ReadonlyMap<string, Commit>,
  released: ReadonlySet<string>,
): RecordedStep[] {
  const steps: RecordedStep[] = [];
  const generations = new Map<string, string[]>();
  /** By a ledger's path, the last edit of its folder that no rollout has been put down to. */
  const edits = new Map<string, string>();
  const folderOf = (ledger: string): string => posix.dirname(posix.dirname(ledger));

  for (const { id, parents, files } of log) {
    const commit = commits.get(id);
    const isPersons = !commit?.message.startsWith(SUBJECT_PREFIX);
    if (!commit || (isPersons && parents.length > 1)) continue;
    const sources = isPersons ? files.filter(({ path }) => !isLedgerFile(path) && !path.endsWith('.md')) : [];
    for (const ledger of sources.length > 0 ? generations.keys() : [])
      if (sources.some(({ path }) => isAtOrBelow(path, folderOf(ledger)))) edits.set(ledger, id);

    const touched = new Map<string, { ledger: string; before: string[] }>();
    for (const { path, blob } of files.filter((file) => isLedgerFile(file.path))) {
      const [ledger, generation] = [posix.dirname(path), generationIn(path)];
      const [name, known] = [posix.basename(ledger).replace('.', '/'), generations.get(ledger) ?? []];
      if (touched.get(name)?.ledger !== ledger) touched.set(name, { ledger, before: known });
      if (generation && !blob)
        generations.set(
          ledger,
          known.filter((other) => other !== generation),
        );
      else if (generation && !known.includes(generation)) generations.set(ledger, [...known, generation]);
    }

    for (const [place, text] of released.has(id) ? paragraphsOf(commit).entries() : []) {
      const paragraph = parseParagraph(text);
      const { action, graph } = paragraph;
      const { ledger, before } = touched.get(graph) ?? {};
      if (!ledger || !before) continue;
      const after = generations.get(ledger) ?? [];
      const asked = action === 'adopt' ? undefined : askedBy(paragraph, before, after);
      const sourceEdit = edits.get(ledger);
      if (asked !== undefined) edits.delete(ledger);
      steps.push({ commit, place, action, graph, folder: folderOf(ledger), before, after, asked, sourceEdit });
    }
  }
  return steps;
}
