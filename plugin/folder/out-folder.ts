import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { shortHash } from '../../generators/base/digest.js';
import { identityOf, type Manifest } from '../../generators/kube/manifest.js';
import { accessing, confine, isWithin } from '../system/files.js';
import { printYaml } from '../yaml/print.js';

const INDEX_FILE = 'kustomization.yaml';
/** Another render's output may lie below a folder too, so its index names the subfolders that are its own. */
const SUBFOLDER_NOTE = '# Subfolder: ';
const LONGEST_STEM = 200;

/** It names the file, so a copy that a user keeps under another name is theirs. */
function headerOf(path: string): string {
  return `# Wavegate wrote ${basename(path)} and will replace or remove it. Edit the source instead.`;
}

export function isWrittenText(path: string, text: string): boolean {
  return text.startsWith(headerOf(path));
}

export function isWrittenFile(path: string): boolean {
  const isFile = path.endsWith('.yaml') && fs.lstatSync(path, { throwIfNoEntry: false })?.isFile();
  return isFile === true && isWrittenText(path, fs.readFileSync(path, 'utf8'));
}

export function isOutFolder(dir: string): boolean {
  return isWrittenFile(join(dir, INDEX_FILE));
}

/** Readable, and valid on any file system. A digest of the identity stands in for whatever had to be left out. */
function fileNameOf(manifest: Manifest, taken: ReadonlyMap<string, unknown>): string {
  const { kind, metadata } = manifest;
  const stem = [kind.toLowerCase(), metadata.namespace, metadata.name].filter(Boolean).join('_');
  const safe = stem.replace(/^\.|[^a-z0-9._-]/g, '-').slice(0, LONGEST_STEM);
  if (safe === stem && !taken.has(`${stem}.yaml`)) return `${stem}.yaml`;
  return `${safe}_${shortHash(identityOf(manifest))}.yaml`;
}

/** The index comes last, so that it never lists a file that is yet to be written. */
function filesOf(dir: string, manifests: readonly Manifest[], subfolders: string[] = []): [string, string][] {
  const texts = new Map<string, string>();
  for (const manifest of manifests) texts.set(fileNameOf(manifest, texts), printYaml(manifest));
  const index = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources: [...texts.keys()] };
  texts.set(INDEX_FILE, subfolders.map((name) => `${SUBFOLDER_NOTE}${name}\n`).join('') + printYaml(index));
  return Array.from(texts, ([name, text]) => [join(dir, name), `${headerOf(name)}\n${text}`]);
}

function refuseOthersFiles(paths: string[]): void {
  const message = 'Wavegate did not write this: move it, or choose another --out folder';
  const others = paths.filter((path) => fs.lstatSync(path, { throwIfNoEntry: false }) && !isWrittenFile(path));
  if (others.length > 0) throw new InputError(others.map((file) => ({ origin: { file }, message })));
}

function earlierSubfolders(dir: string): string[] {
  if (!isOutFolder(dir)) return [];
  return fs
    .readFileSync(join(dir, INDEX_FILE), 'utf8')
    .split(/\r?\n/)
    .filter((line) => line.startsWith(SUBFOLDER_NOTE))
    .map((line) => join(dir, line.slice(SUBFOLDER_NOTE.length)))
    .filter((path) => fs.existsSync(path) && isWithin(confine(dir, {}), confine(path, {})));
}

/** A full disk must not leave half a manifest for the syncer to apply. */
function writeWhole(path: string, text: string): void {
  const draft = join(dirname(path), `.wavegate-${randomUUID()}`);
  fs.mkdirSync(dirname(path), { recursive: true });
  try {
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, path);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

function removeStaleFiles(folder: string, current: ReadonlyMap<string, string>): void {
  for (const path of fs.readdirSync(folder).map((name) => join(folder, name))) {
    if (!current.has(path) && isWrittenFile(path)) fs.rmSync(path);
  }
}

/** Writes a file per object and a kustomization.yaml that lists them, in `dir` and in each subfolder. */
export function writeOutFolder(
  dir: string,
  manifests: readonly Manifest[],
  subfolders: Record<string, readonly Manifest[]> = {},
): void {
  const files = new Map([
    ...Object.entries(subfolders).flatMap(([name, objects]) => filesOf(join(dir, name), objects)),
    ...filesOf(dir, manifests, Object.keys(subfolders)),
  ]);
  accessing(dir, () => {
    for (const name of Object.keys(subfolders)) confine(join(dir, name), { root: dir });
    refuseOthersFiles([...files.keys()]);
    const earlier = earlierSubfolders(dir);
    for (const [path, text] of files) writeWhole(path, text);
    for (const folder of [dir, ...earlier]) removeStaleFiles(folder, files);
    for (const folder of earlier) if (fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
  });
}
