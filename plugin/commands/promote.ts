import { Option, type Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { withoutUndefined } from '../../generators/base/records.js';
import { droppedModels } from '../../generators/graph/launch-flags.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { abandonment, frontendRelease, promotion, retrial, type Outcome } from '../../generators/policy/orders.js';
import { policyWith } from '../../generators/policy/standing.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import { trialOfGraph } from '../../generators/project/rollout.js';
import type { Trial } from '../../generators/project/trial.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import { editLedgers, type EditOptions } from '../controller/edit-ledgers.js';
import { selectGraphs } from '../folder/select-graphs.js';
import { say } from '../system/terminal.js';
import { committingCommand, graphOption, reasonOption } from './options.js';

interface OrderOptions extends EditOptions {
  readonly graph?: string[];
  readonly full?: boolean;
  readonly frontend?: boolean;
}

type Order = (trial: Trial, graph: ProjectGraph, options: OrderOptions) => Outcome;

const NO_TRIAL: Outcome = { why: 'has no rollout that Wavegate steps' };

function promote(trial: Trial, { source, ledger }: ProjectGraph, { full, frontend }: OrderOptions): Outcome {
  if (frontend) return frontendRelease(trial, source?.sharedOnceReleased !== undefined);
  const lastGood = ledger?.generations.find(({ id }) => id === trial.lastGood?.generation);
  return promotion(trial, { full, declaresDrop: droppedModels(lastGood?.source, source?.workerSource) !== undefined });
}

/** It is an error only if it applies to none of the graphs. */
async function give(order: Order, path: string, options: OrderOptions): Promise<void> {
  let given: string | undefined;
  await editLedgers(path, options, ({ graphs, config }) => {
    const changes: LedgerChange[] = [];
    const declined: { message: string; isDone?: boolean }[] = [];
    const selected = selectGraphs(graphs, options.graph);
    // After a lost race, no order must pass to a newer generation, nor a promotion to the next thing that holds it.
    const standing = JSON.stringify(
      selected.map(({ source, ledger }) => {
        const { passed = 0, mayDropModels } = ledger?.policy?.candidate ?? {};
        return [source?.fingerprint, order === promote && [passed, mayDropModels]];
      }),
    );
    if ((given ??= standing) !== standing)
      throw new InputError('the rollout has moved on meanwhile: look at `wavegate status`, and try again');
    for (const graph of selected) {
      const trial = trialOfGraph(graph, config);
      const outcome = trial ? order(trial, graph, options) : NO_TRIAL;
      if ('why' in outcome)
        declined.push({ message: `graph ${namespacedName(graph)} ${outcome.why}`, isDone: outcome.isDone });
      else if (trial && graph.ledger) {
        const custody = graph.ledger.custody && withoutUndefined({ ...graph.ledger.custody, stall: undefined });
        changes.push({
          graph,
          ...outcome,
          ledger: { ...graph.ledger, custody, policy: policyWith(trial, outcome.candidate) },
        });
      }
    }
    if (changes.length === 0 && !declined.some(({ isDone }) => isDone))
      throw new InputError(declined.length > 0 ? declined : 'there is no graph here');
    for (const { message } of declined) say(message);
    return changes;
  });
}

export function define(program: Command): void {
  const command = (name: string, description: string, order: Order): Command =>
    committingCommand(program, name, description)
      .addOption(graphOption())
      .addOption(reasonOption())
      .action((path, options) => give(order, path, options));
  command('promote', 'let a rollout past the step or the model name that holds it, as a commit', promote)
    .option('--full', 'skip all its steps')
    .addOption(
      new Option('--frontend', 'release the frontends that `frontend: last` holds, and nothing else').conflicts('full'),
    );
  command('abort', 'go back to the last good generation without touching the source, as a commit', abandonment);
  command('retry', 'try a generation again that failed or was aborted, as a commit', retrial);
}
