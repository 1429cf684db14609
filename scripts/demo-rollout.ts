import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { Manifest } from '../generators/kube/manifest.js';
import { applyState, passTime, steadyCluster } from '../generators/planner/cluster-model.js';
import { waitsFor } from '../generators/planner/decision.js';
import type { Observation } from '../generators/planner/observation.js';
import { summariseProgress } from '../generators/planner/progress.js';
import { READINGS_TO_FAIL, type CohortTotal, type Measurement } from '../generators/policy/measurement.js';
import { NO_COUNTS } from '../generators/policy/worker-metrics.js';
import { resolveRollout } from '../generators/project/rollout.js';
import { nextChange } from '../generators/rollout/next-change.js';
import { commitChanges } from '../plugin/controller/commit-changes.js';
import { loadCommittedProject } from '../plugin/controller/projects.js';
import { gitIn } from '../plugin/git/git.js';
import { Workspace } from '../plugin/git/workspace.js';
import { tableOf } from '../plugin/reports/table.js';

const STEPS_BEFORE_REVERT = 3;
const UNWATCHED = { folder: '.', uids: {}, syncerFails: false, serves: () => true };

const folder = mkdtempSync(join(tmpdir(), 'wavegate-demo-'));
const git = gitIn(folder);

function heading(text: string): void {
  console.log(`\n== ${text}\n`);
}

function wavegate(...args: string[]): string {
  console.log(`$ wavegate ${args.join(' ')}`);
  return execFileSync(process.execPath, [resolve('dist/wavegate.cjs'), ...args], { cwd: folder, encoding: 'utf8' });
}

function upgradeImage(): void {
  const file = join(folder, 'graph.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('vllm-runtime:1.3.0', 'vllm-runtime:1.4.0'));
}

function showRender(): void {
  const { items } = z.object({ items: z.array(Manifest) }).parse(JSON.parse(wavegate('render', '-o', 'json')));
  const rows = items.map(({ kind, metadata }) => [
    metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? '',
    kind,
    metadata.name,
  ]);
  console.log(tableOf([['wave', 'kind', 'name'], ...rows]).join('\n'));
}

/** Made-up metrics, in which the new worker takes four times as long over each token. */
function slowCanary(at: number): Measurement {
  const served = (side: 'old' | 'new', requests: number, itl: number): CohortTotal => {
    const times = { ttftSum: 0.2 * requests, ttftCount: requests, itlSum: itl * requests, itlCount: requests };
    return { side, role: 'worker', isPrefill: false, hasEngine: true, counters: { ...NO_COUNTS, requests, ...times } };
  };
  const reading = { at, totals: [served('old', 600, 0.035), served('new', 200, 0.14)], queries: [], problems: [] };
  return {
    key: '',
    startedAt: at,
    latest: new Map(),
    readings: Array.from({ length: READINGS_TO_FAIL }, () => reading),
  };
}

/** Commits steps as `advance` would, but observes the model. Gives the model as it is afterwards. */
async function roll(
  workspace: Workspace,
  start: Observation | undefined,
  mostSteps: number,
): Promise<Observation | undefined> {
  let [model, isMeasured] = [start, false];
  for (let steps = 0; steps < mostSteps;) {
    await workspace.sync();
    const project = await loadCommittedProject(workspace);
    const [graph] = project.graphs;
    if (!graph) throw new Error('the example has no graph');
    const rollout = resolveRollout(graph, project.config);
    model ??= steadyCluster(rollout.state, rollout.goal.soakSeconds);
    const heard = { ...project.config, measurement: isMeasured ? slowCanary(model.now) : undefined };
    const { decision, change } = nextChange(project, graph, rollout, model, UNWATCHED, heard);
    if (!change && (decision.kind === 'done' || waitsFor(decision, 'RolledBack'))) break;
    isMeasured = !change && waitsFor(decision, 'Holding');
    if (isMeasured) continue;
    if (!change?.ledger) {
      model = passTime(model, rollout.goal.soakSeconds)?.cluster;
      if (!model) throw new Error('the model is stuck');
      continue;
    }
    await commitChanges(workspace, [project], [{ ...change, path: '.' }]);
    model = applyState(model, change.ledger.state);
    const [role] = summariseProgress({ ...rollout, state: change.ledger.state, observation: model });
    const commit = await git('rev-parse', '--short', 'HEAD');
    console.log(
      `  ${commit}  ${change.action.padEnd(8)}  serving ${role?.serving}, floor ${role?.floor}  ${change.summary}`,
    );
    if (change.action === 'rollback') for (const line of change.evidence) console.log(`             ${line}`);
    if (decision.kind === 'step') steps++;
  }
  return model;
}

console.log(
  'This demo needs no cluster. Its commits are real, but the cluster is a MODEL in which every pod becomes ready.',
);
cpSync('examples/chat', folder, { recursive: true });
await git('init', '--initial-branch=main');
const settings = { 'user.name': 'Demo', 'user.email': 'demo@example.com', 'commit.gpgSign': 'false' };
for (const setting of Object.entries(settings)) await git('config', ...setting);

heading('Record examples/chat, and render it into waves');
wavegate('init');
await git('add', '--all');
await git('commit', '--message', 'Serve the chat model');
showRender();

heading("Upgrade the workers' image");
upgradeImage();
await git('commit', '--all', '--message', 'Upgrade vLLM');
const upgrade = await git('rev-parse', 'HEAD');
console.log(wavegate('plan').trimEnd());

const workspace = await Workspace.open(folder, {});
try {
  heading('Roll it out on the model, a commit a step');
  const midway = await roll(workspace, undefined, STEPS_BEFORE_REVERT);
  heading('Revert the upgrade mid-rollout: the old generation is simply the target again');
  await git('revert', '--no-edit', upgrade);
  const reverted = await roll(workspace, midway, Infinity);
  heading('Upgrade again, with the canary of examples/canary. On the model it is four times slower, and goes back');
  cpSync('examples/canary/wavegate.yaml', join(folder, 'wavegate.yaml'));
  upgradeImage();
  await git('commit', '--all', '--message', 'Upgrade vLLM, with a canary');
  await roll(workspace, reverted, Infinity);
} finally {
  workspace.close();
}
console.log(`\nThe rollout has ended. Each commit gives its evidence: git -C ${folder} log`);
