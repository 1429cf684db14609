import type { Command } from 'commander';
import { InputError } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { PolicyState } from '../../generators/ledger/policy-state.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import { rollerOf } from '../../generators/project/roller.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import { editLedgers, type Declined } from '../controller/edit-ledgers.js';
import { editingCommand, graphOption } from './options.js';

/** An abort overrules only the pause that came before it. */
function heedingPause(policy: PolicyState): PolicyState {
  if (!policy.candidate?.rejection) return policy;
  const { overridesPause, ...rejection } = policy.candidate.rejection;
  return { ...policy, candidate: { ...policy.candidate, rejection } };
}

function changeOf(graph: ProjectGraph, paused: boolean): LedgerChange | Declined {
  const { delegate } = rollerOf(graph);
  if (delegate)
    return {
      message: `warning: ${delegate} rolls ${namespacedName(graph)}, and Wavegate cannot hold it`,
      isDone: true,
    };
  if (!graph.ledger)
    throw new InputError(`graph ${namespacedName(graph)} is not recorded: run \`wavegate init\` and commit`);
  const { state, policy } = graph.ledger;
  if (state.paused === paused && !policy?.candidate?.rejection?.overridesPause)
    return { message: `${namespacedName(graph)} is ${paused ? 'paused already' : 'not paused'}`, isDone: true };
  // The sequence stays, since no workload changes.
  const ledger = { ...graph.ledger, state: { ...state, paused }, policy: policy && heedingPause(policy) };
  const [action, summary] = paused ? ['pause', 'hold its counts'] : ['resume', 'let its rollout go on'];
  return { graph, action, summary, evidence: [], ledger };
}

export function define(program: Command): void {
  for (const [name, paused, description] of [
    ['pause', true, 'hold a rollout where it is, as a commit'],
    ['resume', false, 'release a paused rollout, as a commit'],
  ] as const) {
    editingCommand(program, name, description)
      .addOption(graphOption())
      .action((path, options) => editLedgers(path, options, ({ graph }) => changeOf(graph, paused)));
  }
}
