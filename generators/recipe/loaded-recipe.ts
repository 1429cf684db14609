import { Findings, type Fault } from '../base/diagnostics.js';
import type { Fields } from '../base/records.js';
import type { Syncer } from '../config/config.js';
import type { Manifest } from '../kube/manifest.js';
import type { Taint } from '../kube/taint.js';
import type { GatePlan } from '../nodes/gate-plan.js';
import { taintsOf } from './gate.js';
import { argoOutput } from './output/argocd.js';
import { fluxOutput } from './output/flux.js';
import { stagesOf } from './output/stages.js';
import { buildStack, type Stack, type StackInputs } from './stack.js';

export interface RecipeOutput {
  readonly manifests: Manifest[];
  /** What the Kustomizations or Applications in `manifests` expect below the output folder, in wave order. */
  readonly subfolders?: Record<string, Manifest[]>;
}

export interface LoadedRecipe {
  /** The RecipeResult. Settings and selectors are no part of it. */
  readonly result: Fields;
  readonly stack: Stack;
  readonly warnings: Fault[];
  /** What keeps workloads off a node until it is tuned. */
  readonly gateTaints: Taint[];
  /** Absent if the recipe has neither an enabled operator nor tuning. */
  readonly gatePlan: GatePlan | undefined;
  /** The gate Job's. */
  readonly image: string;
  /**
   * `outPath` is where the output will lie, from the top of the repository; `recipe.path` beats it.
   * Throws an InputError for a broken manifest, or a gate that can never open.
   */
  render(syncer: Syncer, outPath?: string): RecipeOutput;
}

const DEFAULT_OUT_PATH = 'rendered';

function renderStack(stack: Stack, image: string, syncer: Syncer, outPath: string | undefined): RecipeOutput {
  const findings = new Findings();
  for (const deadlock of stack.gate.deadlocks) findings.error(deadlock);
  const { namespaces, stages } = stagesOf(stack, image, findings);
  findings.throwErrors();
  const path = stack.config.recipe.path ?? outPath;
  if (syncer === 'argocd') return argoOutput(stack, [namespaces, ...stages], path);
  return fluxOutput(stack, namespaces, stages, path ?? DEFAULT_OUT_PATH);
}

/** Throws an InputError with every fault, including those that `findings` already holds. */
export function buildRecipe(inputs: StackInputs, defaultImage: string, findings: Findings): LoadedRecipe {
  const stack = buildStack(inputs, findings);
  const { image = defaultImage } = stack.config;
  if (stack.config.image === undefined && stack.gate.tunings.length > 0) {
    const message = `no registry has the gate Job's image, ${image}: build the Dockerfile, push it, and set image in wavegate.yaml`;
    findings.warn({ message });
  }
  return {
    result: inputs.recipe.document,
    stack,
    warnings: findings.warnings,
    gateTaints: taintsOf(stack.gate),
    gatePlan: stack.gate.plan,
    image,
    render: (syncer, outPath) => renderStack(stack, image, syncer, outPath),
  };
}
