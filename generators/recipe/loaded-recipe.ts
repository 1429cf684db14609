import { Diagnostics, type Diagnostic } from '../base/diagnostics.js';
import type { Fields } from '../base/records.js';
import type { Syncer } from '../config/config.js';
import type { Manifest } from '../kube/manifest.js';
import type { Taint } from '../kube/taint.js';
import type { GatePlan } from '../nodes/gate-plan.js';
import { gateTaintsFor } from './gate.js';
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
  readonly warnings: Diagnostic[];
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
  const diagnostics = new Diagnostics();
  for (const deadlock of stack.gate.deadlocks) diagnostics.error(deadlock);
  const { namespaces, stages } = stagesOf(stack, image, diagnostics);
  diagnostics.throwErrors();
  const path = stack.config.recipe.path ?? outPath;
  if (syncer === 'argocd') return argoOutput(stack, [namespaces, ...stages], path);
  return fluxOutput(stack, namespaces, stages, path ?? DEFAULT_OUT_PATH);
}

/** Throws an InputError with every fault, including those that `diagnostics` already holds. */
export function buildRecipe(inputs: StackInputs, defaultImage: string, diagnostics: Diagnostics): LoadedRecipe {
  const stack = buildStack(inputs, diagnostics);
  const { image = defaultImage } = stack.config;
  if (stack.config.image === undefined && stack.gate.tunings.length > 0) {
    const message = `no registry has the gate Job's image, ${image}: build the Dockerfile, push it, and set image in wavegate.yaml`;
    diagnostics.warn({ message });
  }
  return {
    result: inputs.recipe.document,
    stack,
    warnings: diagnostics.warnings,
    gateTaints: gateTaintsFor(stack.gate),
    gatePlan: stack.gate.plan,
    image,
    render: (syncer, outPath) => renderStack(stack, image, syncer, outPath),
  };
}
