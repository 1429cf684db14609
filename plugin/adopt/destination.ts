import { writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Adoption } from '../../generators/adopt/adoption.js';
import { unlessEmpty } from '../../generators/base/records.js';
import { CONFIG_FILE } from '../../generators/config/config.js';
import type { Fleet } from '../../generators/config/fleet-config.js';
import { commitAndSay, type EditOptions } from '../controller/edit-ledgers.js';
import type { FolderFaults } from '../controller/folder-faults.js';
import { findSourceFolders } from '../folder/find-sources.js';
import { ledgerPathOf, writeLedger } from '../folder/ledger-store.js';
import type { LoadedProject } from '../folder/load-project.js';
import { committedFleet, workTreeFleet } from '../git/fleet-history.js';
import { Workspace } from '../git/workspace.js';
import { displayPath, type FileScope } from '../system/files.js';
import { say } from '../system/terminal.js';
import { printYaml } from '../yaml/print.js';
import { adoptionHeadline, generationLine } from './report.js';

/** A folder: where to read it, and its path from the top of the repository. */
export interface Place {
  readonly path: string;
  readonly fromTop: string;
}

interface Changed {
  readonly project: LoadedProject;
  readonly adoptions: readonly Adoption[];
}

/** Where the source is read and the ledgers go: the user's work tree, or a commit. */
export interface Destination {
  readonly workspace?: Workspace;
  /** Catches up, and says where to read. */
  locate(): Promise<{ places: Place[]; scope: FileScope; fleet?: Fleet }>;
  save(folders: readonly Changed[], faults: FolderFaults): Promise<void>;
}

function foldersAt(path: string, scope: FileScope, { recursive }: EditOptions): string[] {
  return recursive ? findSourceFolders(path, scope).folders : [path];
}

function writeFolder({ project, adoptions }: Changed): void {
  const { source, ledgerDir } = project;
  if (!source.configOrigin) {
    const { version, target, namespace, env, imagePullSecrets } = project.config;
    const injected = { env: unlessEmpty(env), imagePullSecrets: unlessEmpty(imagePullSecrets) };
    const file = join(source.folder, CONFIG_FILE);
    writeFileSync(file, printYaml({ version, target, namespace, ...injected }), { flag: 'wx' });
    say(`Wrote ${displayPath(file, {})}`);
  }
  for (const { ledger } of adoptions) {
    writeLedger(ledgerDir, ledger);
    say(`Wrote ${displayPath(ledgerPathOf(ledgerDir, ledger), {})}`);
  }
}

function workTree(path: string, options: EditOptions): Destination {
  async function locate(): ReturnType<Destination['locate']> {
    const { fleet, prefix } = await workTreeFleet(path, options);
    const fromTop = (folder: string): string => posix.join(prefix, posix.relative(path, folder));
    const places = foldersAt(path, {}, options).map((folder) => ({ path: folder, fromTop: fromTop(folder) }));
    return { places, scope: {}, fleet };
  }
  async function save(folders: readonly Changed[]): Promise<void> {
    folders.forEach(writeFolder);
    say(
      'Commit that with the source, and push. Under `advance --branch`, run this with the same --branch and --push instead.',
    );
  }
  return { locate, save };
}

function commits(workspace: Workspace, options: EditOptions): Destination {
  async function locate(): ReturnType<Destination['locate']> {
    await workspace.sync();
    const scope = { cwd: workspace.dir, root: workspace.dir };
    const places = foldersAt(workspace.path, scope, options).map((path) => ({ path, fromTop: path }));
    return { places, scope, fleet: await committedFleet(workspace) };
  }
  function save(folders: readonly Changed[], faults: FolderFaults): Promise<void> {
    const changes = folders.flatMap(({ project: { path }, adoptions }) =>
      adoptions.map((adoption) => {
        const { graph, ledger, found } = adoption;
        const evidence = found.map(generationLine);
        return { path, graph, ledger, action: 'adopt', summary: adoptionHeadline(adoption), evidence };
      }),
    );
    const { outDir } = workspace;
    const projects = folders.map(({ project }) => ({
      ...project,
      outPath: outDir && posix.join(outDir, posix.relative(workspace.path, project.path)),
    }));
    return commitAndSay(workspace, projects, changes, faults, options.reason);
  }
  return { workspace, locate, save };
}

export async function openDestination(path: string, options: EditOptions): Promise<Destination> {
  const { push, branch, ref, out } = options;
  return (push ?? branch ?? ref ?? out)
    ? commits(await Workspace.open(path, options), options)
    : workTree(path, options);
}
