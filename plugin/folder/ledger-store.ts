import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, type Diagnostics, type Origin, type RawDocument } from '../../generators/base/diagnostics.js';
import type { ObjectName } from '../../generators/kube/manifest.js';
import {
  isLedgerFileName,
  ledgerFiles,
  ledgerFolderName,
  parseLedger,
  SIBLING_FILES,
} from '../../generators/ledger/ledger-files.js';
import type { Ledger } from '../../generators/ledger/ledger.js';
import { confine, displayPath, readText, type FileScope } from '../system/files.js';
import { messageOf } from '../system/terminal.js';
import { parseDocuments } from '../yaml/parse.js';
import { printJson } from '../yaml/print.js';

function readLedgerFile(path: string, scope: FileScope): RawDocument {
  const file = displayPath(path, scope);
  if (!existsSync(path)) {
    throw new InputError({ origin: { file }, message: 'missing from the ledger: restore it from Git' });
  }
  const text = readText(path, scope);
  try {
    const origin: Origin = { file, lineOf: (field) => parseDocuments(text, file)[0]?.origin.lineOf?.(field) };
    return { value: JSON.parse(text), origin };
  } catch (error) {
    const position = Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? text.search(/^<<<<<<<|$(?![^])/m));
    const origin = { file, lineOf: () => text.slice(0, position).split('\n').length };
    const message = 'not valid JSON, as after a merge conflict or a cut-off write: restore the file from Git';
    throw new InputError({ origin, message });
  }
}

/** Reads every graph's ledger under a `.wavegate` folder. A folder that is not there holds none. The `known` are not read again. */
export function readLedgers(
  ledgerDir: string,
  scope: FileScope,
  diagnostics: Diagnostics,
  known: readonly Ledger[] = [],
): Ledger[] {
  if (!existsSync(ledgerDir)) return [];
  const byFolder = new Map(known.map((ledger) => [ledgerFolderName(ledger), ledger]));
  return readdirSync(confine(ledgerDir, scope), { withFileTypes: true })
    .filter((entry) => !entry.isFile() && !entry.name.startsWith('.'))
    .flatMap(({ name }) => {
      const ledger = byFolder.get(name);
      if (ledger) return ledger;
      const folder = join(ledgerDir, name);
      const files = readdirSync(folder);
      // Git leaves a folder behind if it holds an ignored file.
      if (!files.some(isLedgerFileName)) return [];
      return (
        diagnostics.attempt(() => parseLedger(name, files, (file) => readLedgerFile(join(folder, file), scope))) ?? []
      );
    });
}

/** The graphs that have a ledger, whether or not it can be read. */
export function graphsWithLedgers(ledgerDir: string): ObjectName[] {
  const folders = existsSync(`${ledgerDir}/`) ? readdirSync(ledgerDir, { withFileTypes: true }) : [];
  return folders
    .filter((entry) => entry.isDirectory() && readdirSync(join(ledgerDir, entry.name)).some(isLedgerFileName))
    .flatMap(({ name: folderName }) => {
      const [, namespace, name] = /^([^.]+)\.(.+)$/.exec(folderName) ?? [];
      return namespace && name ? [{ namespace, name }] : [];
    });
}

export function ledgerPathOf(ledgerDir: string, graph: ObjectName): string {
  return join(ledgerDir, ledgerFolderName(graph));
}

function ledgerFilesIn(folder: string): string[] {
  return readdirSync(folder).filter((name) => isLedgerFileName(name) || SIBLING_FILES.includes(name));
}

/** Writes beside the ledger and then renames, so that a full disk or a kill leaves one that still opens. */
export function writeLedger(ledgerDir: string, ledger: Ledger): void {
  const files = ledgerFiles(ledger);
  const folder = ledgerPathOf(ledgerDir, ledger);
  mkdirSync(ledgerDir, { recursive: true });
  const scratch = mkdtempSync(join(ledgerDir, '.writing-'));
  try {
    const draft = join(scratch, 'draft');
    mkdirSync(draft);
    for (const [name, value] of files) writeFileSync(join(draft, name), printJson(value));
    if (!existsSync(folder)) return renameSync(draft, folder);
    for (const name of files.keys()) renameSync(join(draft, name), join(folder, name));
    for (const name of ledgerFilesIn(folder)) if (!files.has(name)) rmSync(join(folder, name));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

export function removeLedger(ledgerDir: string, graph: ObjectName): void {
  const folder = ledgerPathOf(ledgerDir, graph);
  for (const name of ledgerFilesIn(folder)) rmSync(join(folder, name));
}
