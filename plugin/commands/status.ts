import { dirname } from 'node:path';
import { InputError } from '../../generators/base/diagnostics.js';
import { ledgerWarnings } from '../../generators/project/project.js';
import { connect, type Cluster } from '../cluster/client.js';
import { diagnose } from '../controller/diagnose.js';
import { loadFolder, type Folder } from '../controller/folders.js';
import { Follower } from '../controller/follower.js';
import type { GraphStatus } from '../controller/graph-status.js';
import { readOrphans } from '../controller/orphans.js';
import { StepClock } from '../controller/step-clock.js';
import { surveyFolders, type GraphAssessment } from '../controller/survey.js';
import { loadProject, type LoadOptions } from '../folder/load-project.js';
import { gitIn } from '../git/git.js';
import { committedAt } from '../git/repository.js';
import { weighInWorkTree } from '../git/work-tree.js';
import { Workspace } from '../git/workspace.js';
import { nextCommand } from '../reports/next-command.js';
import { openProgressDisplay } from '../reports/progress-display.js';
import { statusText } from '../reports/status-text.js';
import { shutdownSignal } from '../system/shutdown.js';
import { messageOf, print, sayOnce, sayWarnings, withoutControls } from '../system/terminal.js';
import { printJson } from '../yaml/print.js';

interface StatusOptions extends LoadOptions {
  readonly output: 'text' | 'json';
  readonly watch?: boolean;
  readonly remote?: boolean;
  readonly branch?: string;
  readonly fetchInterval: number;
  readonly argocdNamespace: string;
  readonly context?: string;
}

/** Where the ledger is read from: the files as they are, or the remote's branch. */
interface Reader {
  read(): Promise<Folder>;
  readonly clock: StepClock;
  close?(): void;
}

async function openReader(path: string, options: StatusOptions): Promise<Reader> {
  if (!options.remote) {
    // Outside a repository there is no history, and so no time.
    const clock = new StepClock((file) => committedAt(gitIn(dirname(file)), 'HEAD', file).catch(() => undefined));
    return { clock, read: async () => ({ path, project: await weighInWorkTree(loadProject(path, options)) }) };
  }
  const workspace = await Workspace.open(path, { push: true, readOnly: true, branch: options.branch });
  return {
    clock: new StepClock((file) => workspace.committedAt(file)),
    async read() {
      await workspace.sync();
      if (!workspace.hasBranch) throw new InputError(`the remote has no branch ${workspace.branch}`);
      return loadFolder(workspace, workspace.path);
    },
    close: () => workspace.close(),
  };
}

function isBehind({ decision }: GraphAssessment): boolean {
  return decision.kind === 'wait' && decision.reason === 'ClusterAhead';
}

/** Shows progress until every graph is done, or the user interrupts. Gives the folder as last read. */
async function follow(cluster: Cluster, reader: Reader, first: Folder, options: StatusOptions): Promise<Folder> {
  const signal = shutdownSignal();
  const follower = new Follower(cluster, options.argocdNamespace, signal, (error) =>
    sayOnce(`warning: ${messageOf(error)}`),
  );
  const display = openProgressDisplay();
  let [folder, readAt] = [first, Date.now()];
  try {
    while (!signal.aborted) {
      const surveys = await follower.surveys([folder]);
      const nextReadAt =
        readAt + (surveys.some(isBehind) ? Math.min(1, options.fetchInterval) : options.fetchInterval) * 1000;
      if (Date.now() >= nextReadAt) {
        [folder, readAt] = [await reader.read(), Date.now()];
        continue;
      }
      const statuses = await reader.clock.statuses(surveys);
      display.show(statuses);
      if (follower.isCurrent && statuses.every(({ state }) => state === 'done')) break;
      await follower.wait(nextReadAt);
    }
    return folder;
  } finally {
    follower.close();
    display.close();
  }
}

export async function status(path: string, options: StatusOptions): Promise<void> {
  if (path === '-' && options.watch) throw new InputError('--watch reads the source again and again: give a folder');
  const reader = await openReader(path, options);
  try {
    const first = await reader.read();
    sayWarnings([...first.project.warnings, ...ledgerWarnings(first.project)]);
    const cluster = await connect(options);
    const folder = options.watch ? await follow(cluster, reader, first, options) : first;
    const graphs: (GraphStatus & { next?: string })[] = [];
    for (const survey of await surveyFolders(cluster, [folder], options.argocdNamespace)) {
      for (const found of await reader.clock.statuses([survey])) {
        graphs.push({ ...(await diagnose(cluster, survey, found)), next: nextCommand(found, path, options) });
      }
    }
    for (const orphan of await readOrphans(cluster, [folder]))
      graphs.push({ ...orphan, next: nextCommand(orphan, path, options) });
    const text = (): string => withoutControls(graphs.map((graph) => `${statusText(graph, Date.now())}\n`).join('\n'));
    print(options.output === 'json' ? printJson({ graphs }) : text());
    if (graphs.some(({ state }) => state !== 'done')) process.exitCode = 1;
  } finally {
    reader.close?.();
  }
}
