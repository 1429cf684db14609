import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Adoption } from '../../generators/adopt/adoption.js';
import { unlessEmpty } from '../../generators/base/records.js';
import { CONFIG_FILE } from '../../generators/config/config.js';
import { commitChanges, describeChange } from '../controller/commit-changes.js';
import { ledgerPathOf, writeLedger } from '../folder/ledger-store.js';
import { Workspace, type WorkspaceOptions } from '../git/workspace.js';
import { displayPath, type FileScope } from '../system/files.js';
import { say } from '../system/terminal.js';
import { printYaml } from '../yaml/print.js';
import type { AdoptionPlan } from './adoption-plan.js';
import { generationLine, adoptionHeadline } from './report.js';

/** Where the source is read and the ledgers go: the user's work tree, or a commit. */
export interface Destination {
  readonly workspace?: Workspace;
  /** Catches up, and says where to read. */
  locate(): Promise<{ path: string; scope: FileScope }>;
  /** False if someone else committed first. */
  save(survey: AdoptionPlan, adoptions: readonly Adoption[]): Promise<boolean>;
}

function workTree(path: string): Destination {
  async function save({ source, project, ledgerDir }: AdoptionPlan, adoptions: readonly Adoption[]): Promise<boolean> {
    if (!source.configOrigin) {
      const { version, target, namespace, env, imagePullSecrets } = project.config;
      const config = {
        version,
        target,
        namespace,
        env: unlessEmpty(env),
        imagePullSecrets: unlessEmpty(imagePullSecrets),
      };
      const file = join(source.folder, CONFIG_FILE);
      writeFileSync(file, printYaml(config), { flag: 'wx' });
      say(`Wrote ${displayPath(file, {})}`);
    }
    for (const { ledger } of adoptions) {
      writeLedger(ledgerDir, ledger);
      say(`Wrote ${displayPath(ledgerPathOf(ledgerDir, ledger), {})}`);
    }
    say(
      'Commit that with the source, and push. Under `advance --branch`, run this with the same --branch and --push instead.',
    );
    return true;
  }
  return { locate: async () => ({ path, scope: {} }), save };
}

function commits(workspace: Workspace): Destination {
  async function locate(): ReturnType<Destination['locate']> {
    await workspace.sync();
    return { path: workspace.path, scope: { cwd: workspace.dir, root: workspace.dir } };
  }
  async function save({ source, project, ledgerDir }: AdoptionPlan, adoptions: readonly Adoption[]): Promise<boolean> {
    const folder = { path: workspace.path, outPath: workspace.outDir, project: { ...project, source, ledgerDir } };
    const changes = adoptions.map((adoption) => {
      const { graph, ledger, found } = adoption;
      return {
        folder,
        graph,
        ledger,
        action: 'adopt',
        summary: adoptionHeadline(adoption),
        evidence: found.map(generationLine),
      };
    });
    if ((await commitChanges(workspace, changes)).publication === 'outrun') return false;
    for (const change of changes) say(`Committed ${describeChange(change)}`);
    if (!workspace.options.push) say('It takes effect once you push.');
    return true;
  }
  return { workspace, locate, save };
}

export async function openDestination(path: string, options: WorkspaceOptions): Promise<Destination> {
  const { push, branch, ref, out } = options;
  return (push ?? branch ?? ref ?? out) ? commits(await Workspace.open(path, options)) : workTree(path);
}
