import { Option, type Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { ledgerWarnings } from '../../generators/project/project.js';
import { assess } from '../../generators/rollout/assess.js';
import { findOrphans } from '../../generators/rollout/orphans.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { connect, type ClusterAccess } from '../cluster/client.js';
import { readEveryGraph } from '../cluster/read-view.js';
import { assessAfresh } from '../controller/assess-afresh.js';
import { diagnose } from '../controller/diagnose.js';
import { follow, type Follower } from '../controller/follow.js';
import { Inquirer } from '../controller/inquirer.js';
import { loadCommittedProject } from '../controller/projects.js';
import { clockOfBranch, StepClock } from '../controller/step-clock.js';
import { ledgerPathOf } from '../folder/ledger-store.js';
import { loadProject, type LoadedProject, type LoadOptions } from '../folder/load-project.js';
import { gitIn } from '../git/git.js';
import { committedAt } from '../git/repository.js';
import { weighInWorkTree } from '../git/work-tree.js';
import { Workspace } from '../git/workspace.js';
import { nextCommand } from '../reports/next-command.js';
import { statusText } from '../reports/status-text.js';
import { shutdownSignal } from '../system/delay.js';
import { print, sayWarnings, withoutControls } from '../system/terminal.js';
import { printJson } from '../yaml/print.js';
import {
  fetchIntervalOption,
  outputOption,
  prometheusOption,
  sourceCommand,
  withClusterOptions,
  type ClusterFlags,
} from './options.js';

interface StatusOptions extends LoadOptions, ClusterFlags {
  readonly output: 'text' | 'json';
  readonly watch?: boolean;
  readonly remote?: boolean;
  readonly branch?: string;
  readonly fetchInterval: number;
  readonly prometheus?: string;
}

/** Where the ledger is read from: the files as they are, or the remote's branch. */
interface Reader {
  read(): Promise<LoadedProject>;
  readonly clock: StepClock;
  close?(): void;
}

function workTreeReader(path: string, options: StatusOptions): Reader {
  let ledgerDir = '';
  return {
    async read() {
      const project = await weighInWorkTree(loadProject(path, options));
      ledgerDir = project.ledgerDir;
      return project;
    },
    // Outside a repository there is no history, and so no time.
    clock: new StepClock((graph, _path, file) =>
      committedAt(gitIn(ledgerPathOf(ledgerDir, graph)), 'HEAD', file).catch(() => undefined),
    ),
  };
}

async function remoteReader(path: string, { branch }: StatusOptions): Promise<Reader> {
  const workspace = await Workspace.open(path, { push: true, readOnly: true, branch });
  return {
    async read() {
      await workspace.sync();
      if (!workspace.hasBranch) throw new InputError(`the remote has no branch ${workspace.branch}`);
      return loadCommittedProject(workspace);
    },
    clock: clockOfBranch(workspace),
    close: () => workspace.close(),
  };
}

/** The frontends' answer may show that a hold is reached, and only then are its workers asked. */
const ROUNDS_OF_ASKING = 2;

async function readStatuses(
  access: ClusterAccess,
  project: LoadedProject,
  { prometheus }: StatusOptions,
  clock: StepClock,
): Promise<GraphStatus[]> {
  const inquirer = new Inquirer(access.cluster, prometheus);
  let assessment = await clock.timed(await assessAfresh({ ...access, inquirer }, [project]));
  for (let round = 0; round < ROUNDS_OF_ASKING; round++) {
    await inquirer.askOnce(
      assessment.graphs.filter(({ inquiry, reading }) => round === 0 || (inquiry?.measuring && !reading)),
    );
    assessment = await clock.timed(assess([project], assessment.view, Date.now(), assessment));
  }
  const statuses: GraphStatus[] = [];
  for (const [at, status] of assessment.statuses.entries()) {
    const graph = assessment.graphs[at];
    statuses.push(graph ? await diagnose(access.cluster, graph, status) : status);
  }
  return [...statuses, ...findOrphans([project], await readEveryGraph(access.cluster, [project]))];
}

async function status(path: string, options: StatusOptions): Promise<void> {
  if (path === '-' && options.watch) throw new InputError('--watch reads the source again and again: give a folder');
  const reader = options.remote ? await remoteReader(path, options) : workTreeReader(path, options);
  try {
    let project = await reader.read();
    sayWarnings([...project.warnings, ...ledgerWarnings(project)]);
    const context = { ...options, cluster: await connect(options), clock: reader.clock };
    const follower: Follower = {
      fetch: async () => void (project = await reader.read()),
      projects: () => [project],
      report: async ({ statuses: shown }) => ({ shown, stop: shown.every(({ state }) => state === 'done') }),
    };
    if (options.watch)
      await follow(
        { ...context, inquirer: new Inquirer(context.cluster, options.prometheus), signal: shutdownSignal() },
        follower,
      );
    const graphs = (await readStatuses(context, project, options, reader.clock)).map((graph) => ({
      ...graph,
      next: nextCommand(graph, path, options),
    }));
    const text = (): string => withoutControls(graphs.map((graph) => `${statusText(graph, Date.now())}\n`).join('\n'));
    print(options.output === 'json' ? printJson({ graphs }) : text());
    if (graphs.some(({ state }) => state !== 'done')) process.exitCode = 1;
  } finally {
    reader.close?.();
  }
}

export function define(program: Command): void {
  const command = sourceCommand(
    program,
    'status',
    'show progress, what blocks it and what to run next; exit 1 while rolling',
  )
    .addOption(outputOption('text', 'json'))
    .option('--watch', 'follow the rollout until it ends')
    .option('--remote', "read the remote's branch instead of the work tree")
    .addOption(
      new Option('--branch <name>', 'read the ledger from this branch of the remote').implies({ remote: true }),
    )
    .addOption(fetchIntervalOption('how often --watch looks for a new ledger'))
    .addOption(prometheusOption());
  withClusterOptions(command).action(status);
}
