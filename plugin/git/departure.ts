import { posix } from 'node:path';
import { sum } from '../../generators/base/arithmetic.js';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { isFields } from '../../generators/base/records.js';
import { LEDGER_FOLDER } from '../../generators/config/config.js';
import { GRAPH_KIND, Manifest } from '../../generators/kube/manifest.js';
import type { ObjectName } from '../../generators/kube/object-name.js';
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

/** Errs towards yes for what is not plain YAML, such as a template, a comment or a chart's values. */
export function mayDefine(path: string, text: string, { name, namespace }: ObjectName): boolean {
  const named = new RegExp(`name["']?\\s*[:=]\\s*["']?${name.replaceAll('.', '\\.')}(?![\\w.-])`, 'i');
  if (countDefinitions(path, text) === 0 || !named.test(text)) return false;
  const graphs = documentsIn(text)
    .flatMap((value) => Manifest.safeParse(value).data ?? [])
    .filter(({ kind }) => kind === GRAPH_KIND);
  if (graphs.length === 0 || COMMENTED_DEFINITION.test(text)) return true;
  return graphs.some(({ metadata }) => metadata.name === name && (metadata.namespace || namespace) === namespace);
}

/** What the commit between two trees did to the repository's DGDs, and to one folder. */
export async function compareAtDeparture(before: SoundFolder, after: SoundFolder): Promise<Departure> {
  const [old, fresh] = [before.snapshot, after.snapshot];
  const changed = old.changedIn(fresh).filter(mayBeSource);
  const [oldTexts, newTexts] = [await readTexts(old, changed), await readTexts(fresh, changed)];
  const deletedFrom = (path: string): number =>
    countDefinitions(path, oldTexts.get(path)) - countDefinitions(path, newTexts.get(path));
  function isEmptied(path: string): boolean {
    const text = newTexts.get(path);
    if (text === undefined || !before.files.has(path) || KUSTOMIZATION_FILES.includes(posix.basename(path)))
      return false;
    return (
      countDefinitions(path, oldTexts.get(path)) > 0 &&
      !documentsIn(text).some((value) => isFields(value) && 'kind' in value)
    );
  }
  return {
    before: before.build,
    after: after.build,
    definitionsDeleted: sum(changed, (path) =>
      before.files.has(path) ? deletedFrom(path) : Math.min(0, deletedFrom(path)),
    ),
    emptied: changed.filter(isEmptied),
    added: changed.filter(
      (path) => after.files.has(path) && !old.files.has(path) && !isWrittenText(path, newTexts.get(path) ?? ''),
    ),
    receivers: changed.filter((path) => deletedFrom(path) < 0),
  };
}
