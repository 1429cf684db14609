import { copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { needsEvidence } from '../../generators/policy/removal.js';
import type { LoadedProject } from '../folder/load-project.js';
import { withEvidence } from './evidence.js';
import { gitIn } from './git.js';
import { openRepository, resolveCommit, type Repository } from './repository.js';

/** The tree that committing everything would give. The user's own index is left as it is. */
async function treeOfWorkTree({ top, gitDir }: Repository): Promise<string> {
  const scratch = mkdtempSync(join(tmpdir(), 'wavegate-'));
  try {
    const [usersIndex, index] = [join(gitDir, 'index'), join(scratch, 'index')];
    if (existsSync(usersIndex)) copyFileSync(usersIndex, index);
    const git = gitIn(top, { GIT_INDEX_FILE: index });
    await git('add', '--all', '--verbose');
    return await git('write-tree');
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** What `advance` would find if the work tree were committed. Outside a repository, the ledgers' own word stands. */
export async function weighInWorkTree(project: LoadedProject): Promise<LoadedProject> {
  const repository = await openRepository(project.source.folder).catch(() => undefined);
  if (!repository) return project;
  const tip = await resolveCommit(repository.git, 'HEAD').catch(() => undefined);
  const standpoint = { repository, tip, tree: () => treeOfWorkTree(repository) };
  return withEvidence(standpoint, (evidence) => evidence.weigh(project, repository.prefix));
}

/** The same, for a command that only cares about graphs that the source lacks. Without any, it never runs Git. */
export async function weighAbsences(project: LoadedProject): Promise<LoadedProject> {
  return project.graphs.some(needsEvidence) ? weighInWorkTree(project) : project;
}

export async function isCommitted(folder: string): Promise<boolean> {
  return (await gitIn(folder)('ls-tree', 'HEAD').catch(() => '')) !== '';
}
