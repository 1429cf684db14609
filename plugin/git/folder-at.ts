import { join } from 'node:path';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { isGraphDocument, kindAndName } from '../../generators/kube/manifest.js';
import type { Build } from '../../generators/policy/removal.js';
import { readSource } from '../folder/read-source.js';
import { readText } from '../system/files.js';
import type { TreeSnapshot } from './snapshot.js';

/** A folder as one tree has it. */
export interface FolderAt {
  readonly snapshot: TreeSnapshot;
  /** Every file that it may read. */
  readonly files: ReadonlySet<string>;
  /** Absent if the folder is broken. */
  readonly build?: Build;
}

/** Undefined where the tree has no such folder. */
export async function readFolderAt(snapshot: TreeSnapshot, path: string): Promise<FolderAt | undefined> {
  if (snapshot.filesIn([path]).length === 0) return undefined;
  const files = snapshot.filesIn(snapshot.inputsOf(path));
  await snapshot.write(files);
  const source = new Diagnostics().attempt(() => readSource(`./${path}`, { cwd: snapshot.dir, root: snapshot.dir }));
  if (!source || source.faults.length > 0) return { snapshot, files: new Set(files) };
  const manifests = source.documents.map(({ manifest }) => manifest);
  const build: Build = {
    graphs: manifests.filter(isGraphDocument).map(({ metadata: { name, namespace } }) => ({
      name,
      namespace: namespace || source.config.namespace,
    })),
    objects: manifests.filter((manifest) => !isGraphDocument(manifest)).map(kindAndName),
    hasConfig: source.configOrigin !== undefined,
    usesChart: source.chart !== undefined,
    skipped: source.warnings.flatMap(({ origin, message }) => (message.startsWith('skipped') && origin?.file) || []),
  };
  return { snapshot, files: new Set(files), build };
}

/** By path, the text of each file, which is empty if it has none. */
export function textsIn(root: string, paths: readonly string[]): Map<string, string> {
  return new Map(
    paths.map((path) => [path, new Diagnostics().attempt(() => readText(join(root, path), { root })) ?? '']),
  );
}

/** The same, for those of the files that a tree has. */
export async function readTexts(snapshot: TreeSnapshot, paths: readonly string[]): Promise<Map<string, string>> {
  const present = paths.filter((path) => snapshot.files.has(path));
  await snapshot.write(present);
  return textsIn(snapshot.dir, present);
}
