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
import { editLedgers, type Declined, type EditOptions } from '../controller/edit-ledgers.js';
import { gatePromotion } from '../controller/gate-promotion.js';
import { editingCommand, graphOption } from './options.js';

interface OrderOptions extends EditOptions {
  readonly full?: boolean;
  readonly frontend?: boolean;
}

type Order = (trial: Trial, graph: ProjectGraph, options: OrderOptions) => Outcome;

type Refusal = Extract<Outcome, { why: string }>;

const NO_TRIAL: Refusal = { why: 'has no rollout that Wavegate steps' };

function promote(trial: Trial, { source, ledger }: ProjectGraph, { full, frontend }: OrderOptions): Outcome {
  if (frontend) return frontendRelease(trial, source?.sharedOnceReleased !== undefined);
  const lastGood = ledger?.generations.find(({ id }) => id === trial.lastGood?.generation);
  return promotion(trial, { full, declaresDrop: droppedModels(lastGood?.source, source?.workerSource) !== undefined });
}

/** After a lost race, no order must pass to a newer generation, nor a promotion to the next thing that holds it. */
function standingOf({ source, ledger }: ProjectGraph, order: Order): string {
  const { passed = 0, mayDropModels } = ledger?.policy?.candidate ?? {};
  return JSON.stringify([source?.fingerprint, order === promote && [passed, mayDropModels, ledger?.custody?.promoted]]);
}

/** It is an error only if it applies to none of the graphs. */
async function give(order: Order, path: string, options: OrderOptions): Promise<void> {
  const given = new Map<string, string>();
  await editLedgers(path, options, async ({ project, graph }, context) => {
    const key = `${project.path} ${namespacedName(graph)}`;
    if (!context.isRetry) given.set(key, standingOf(graph, order));
    if (given.get(key) !== standingOf(graph, order))
      throw new InputError('the rollout has moved on meanwhile: look at `wavegate status`, and try again');
    const declined = ({ why, isDone }: Refusal): Declined => ({
      message: `graph ${namespacedName(graph)} ${why}`,
      isDone,
    });
    const trial = trialOfGraph(graph, project.config);
    if (!trial || !graph.ledger) return declined(NO_TRIAL);
    const gate = order === promote && !options.frontend ? await gatePromotion({ project, graph }, context) : undefined;
    const outcome = order(trial, graph, options);
    const noted = gate?.custody ?? graph.ledger.custody;
    const ledger = { ...graph.ledger, custody: noted && withoutUndefined({ ...noted, stall: undefined }) };
    if (gate && ('why' in outcome || !options.full))
      return { graph, action: 'promote', summary: gate.summary, evidence: [], ledger };
    if ('why' in outcome) return declined(outcome);
    const evidence = [...outcome.evidence, ...(gate ? [gate.summary] : [])];
    return { graph, ...outcome, evidence, ledger: { ...ledger, policy: policyWith(trial, outcome.candidate) } };
  });
  if (given.size === 0) throw new InputError('there is no graph here');
}

export function define(program: Command): void {
  const command = (name: string, description: string, order: Order): Command =>
    editingCommand(program, name, description)
      .addOption(graphOption())
      .action((path, options) => give(order, path, options));
  command('promote', 'let a rollout past the step, model name, group or window that holds it, as a commit', promote)
    .option('--full', 'skip all its steps')
    .addOption(
      new Option('--frontend', 'release the frontends that `frontend: last` holds, and nothing else').conflicts('full'),
    );
  command('abort', 'go back to the last good generation without touching the source, as a commit', abandonment);
  command('retry', 'try a generation again that failed or was aborted, as a commit', retrial);
}
