import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Adoption } from '../../generators/adopt/adoption.js';
import { unlessEmpty } from '../../generators/base/records.js';
import { CONFIG_FILE } from '../../generators/config/config.js';
import { commitAndSay } from '../controller/edit-ledgers.js';
import { FolderFaults } from '../controller/folder-faults.js';
import { ledgerPathOf, writeLedger } from '../folder/ledger-store.js';
import type { LoadedProject } from '../folder/load-project.js';
import { Workspace, type WorkspaceOptions } from '../git/workspace.js';
import { displayPath, type FileScope } from '../system/files.js';
import { say } from '../system/terminal.js';
import { printYaml } from '../yaml/print.js';
import { adoptionHeadline, generationLine } from './report.js';

/** Where the source is read and the ledgers go: the user's work tree, or a commit. */
export interface Destination {
  readonly workspace?: Workspace;
  /** Catches up, and says where to read. */
  locate(): Promise<{ path: string; scope: FileScope }>;
  save(project: LoadedProject, adoptions: readonly Adoption[]): Promise<void>;
}

function workTree(path: string): Destination {
  async function save(project: LoadedProject, adoptions: readonly Adoption[]): Promise<void> {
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
    say(
      'Commit that with the source, and push. Under `advance --branch`, run this with the same --branch and --push instead.',
    );
  }
  return { locate: async () => ({ path, scope: {} }), save };
}

function commits(workspace: Workspace): Destination {
  async function locate(): ReturnType<Destination['locate']> {
    await workspace.sync();
    return { path: workspace.path, scope: { cwd: workspace.dir, root: workspace.dir } };
  }
  function save(project: LoadedProject, adoptions: readonly Adoption[]): Promise<void> {
    const changes = adoptions.map((adoption) => {
      const { graph, ledger, found } = adoption;
      const evidence = found.map(generationLine);
      return { path: project.path, graph, ledger, action: 'adopt', summary: adoptionHeadline(adoption), evidence };
    });
    return commitAndSay(workspace, [{ ...project, outPath: workspace.outDir }], changes, new FolderFaults());
  }
  return { workspace, locate, save };
}

export async function openDestination(path: string, options: WorkspaceOptions): Promise<Destination> {
  const { push, branch, ref, out } = options;
  return (push ?? branch ?? ref ?? out) ? commits(await Workspace.open(path, options)) : workTree(path);
}
