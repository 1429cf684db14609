import { posix } from 'node:path';
import { sum } from '../../generators/base/arithmetic.js';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { groupBy, isFields } from '../../generators/base/records.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { GRAPH_KIND, isGraphDocument, Manifest, type ObjectName } from '../../generators/kube/manifest.js';
import type { Build, Departure } from '../../generators/policy/removal.js';
import { KUSTOMIZATION_FILES } from '../folder/kustomization.js';
import { isWrittenText } from '../folder/out-folder.js';
import { parseDocuments } from '../yaml/parse.js';
import { readTexts, type FolderAt } from './folder-at.js';

export type SoundFolder = FolderAt & { readonly build: Build };

const DEFINITION = new RegExp(`\\b${GRAPH_KIND}\\b`, 'g');
const COMMENTED_DEFINITION = new RegExp(`^\\s*#.*kind.*\\b${GRAPH_KIND}\\b`, 'm');

/** Prose, ledgers and the files that keep a folder in Git are nobody's source. */
export function mayBeSource(path: string): boolean {
  return !/(\.md|(^|\/)\.(git)?keep)$/i.test(path) && !path.split('/').includes(LEDGER_FOLDER);
}

function countDefinitions(path: string, text = ''): number {
  return isWrittenText(path, text) ? 0 : (text.match(DEFINITION)?.length ?? 0);
}

function documentsIn(text: string): unknown[] {
  return (new Diagnostics().attempt(() => parseDocuments(text, '')) ?? []).map(({ value }) => value);
}

function graphsIn(text: string): Manifest[] {
  return documentsIn(text)
    .flatMap((value) => Manifest.safeParse(value).data ?? [])
    .filter(isGraphDocument);
}

/** The words that `fresh` has more often than `old`. */
function newWordsIn(fresh: string, old: string): string[] {
  const wordsIn = (text: string): Map<string, string[]> => groupBy(text.match(/[\w.-]+/g) ?? [], (word) => word);
  const before = wordsIn(old);
  return [...wordsIn(fresh)].flatMap(([word, { length }]) => (length > (before.get(word)?.length ?? 0) ? word : []));
}

/** Errs towards yes for what is not plain YAML, such as a template, a comment or a chart's values. */
export function mayDefine(path: string, text: string, { name, namespace }: ObjectName): boolean {
  const named = new RegExp(`name["']?\\s*[:=]\\s*["']?${name.replaceAll('.', '\\.')}(?![\\w.-])`, 'i');
  if (countDefinitions(path, text) === 0 || !named.test(text)) return false;
  const graphs = graphsIn(text);
  if (graphs.length === 0 || COMMENTED_DEFINITION.test(text)) return true;
  return graphs.some(({ metadata }) => metadata.name === name && (metadata.namespace || namespace) === namespace);
}

/**
 * What was done to the repository's DGDs, and to one folder, between two trees. Over `many` commits, other folders'
 * graphs come and go, so those that are spelled out are not counted.
 */
export async function compareFolders(
  before: SoundFolder,
  after: SoundFolder,
  span: 'one' | 'many',
): Promise<Departure> {
  const [old, fresh] = [before.snapshot, after.snapshot];
  const changed = old.changedIn(fresh).filter(mayBeSource);
  const [oldTexts, newTexts] = [await readTexts(old, changed), await readTexts(fresh, changed)];
  const own = changed.filter((path) => before.files.has(path) || after.files.has(path));
  function count(path: string, text = ''): number {
    const all = countDefinitions(path, text);
    return all > 0 && span === 'many' && !own.includes(path) ? all - graphsIn(text).length : all;
  }
  const deletedFrom = (path: string): number => count(path, oldTexts.get(path)) - count(path, newTexts.get(path));
  function isEmptied(path: string): boolean {
    const text = newTexts.get(path);
    if (text === undefined || KUSTOMIZATION_FILES.includes(posix.basename(path))) return false;
    return (
      count(path, oldTexts.get(path)) > 0 && !documentsIn(text).some((value) => isFields(value) && 'kind' in value)
    );
  }
  const written = own.filter((path) => !isWrittenText(path, newTexts.get(path) ?? ''));
  const ownText = (texts: Map<string, string>): string => written.map((path) => texts.get(path)).join('\n');
  return {
    before: before.build,
    after: after.build,
    definitionsDeleted: sum(changed, (path) => Math.min(before.files.has(path) ? Infinity : 0, deletedFrom(path))),
    emptied: own.filter(isEmptied),
    added: written.filter((path) => !old.files.has(path)),
    receivers: changed.filter((path) => deletedFrom(path) < 0),
    newWords: newWordsIn(ownText(newTexts), ownText(oldTexts)),
  };
}
