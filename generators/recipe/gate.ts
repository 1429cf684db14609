import type { Diagnostic, Diagnostics } from '../base/diagnostics.js';
import { isFields } from '../base/records.js';
import { formatTaint, tolerates, type Taint, type Toleration } from '../kube/taint.js';
import type { GatePlan } from '../nodes/gate-plan.js';
import { gateTaintsOf, taintInForce } from '../nodes/nodewright.js';
import type { RecipeComponent } from './components.js';
import { ancestorsOf, type Dependencies } from './dependencies.js';
import type { WorkloadGate } from './operator-taint.js';
import { gpuOperatorLabelsOf, type Tuning } from './tuning.js';
import { valueAt } from './value-paths.js';

/** Where a recipe's gate stands, and what it expects. */
export interface Gate {
  /** Absent for a recipe with neither the operator nor tuning. */
  readonly plan?: GatePlan;
  /** What the gate waits for. With none, there is no gate. */
  readonly tunings: readonly Tuning[];
  /** The components that hold those, and those that wait for the gate. */
  readonly before: readonly string[];
  readonly behind: ReadonlySet<string>;
  /** The recipe's own, and those that the gate implies. */
  readonly dependencies: Dependencies;
  /** Why the gate could never open. They stop a render, but not the commands that look after nodes. */
  readonly deadlocks: readonly Diagnostic[];
}

export interface GateInputs {
  readonly components: readonly RecipeComponent[];
  readonly dependencies: Dependencies;
  /** Absent if the recipe has none, or disables it. */
  readonly operator?: RecipeComponent;
  readonly operatorVersion?: string;
  readonly workloadGate?: WorkloadGate;
}

const NEVER = 'the gate can never open';

function gateDiagnostic({ origin }: Tuning, message: string, ...path: string[]): Diagnostic {
  return { origin, path, message };
}

/** Whether every node that the operator's pods may run on is one that the tuning selects. */
function coversOperator({ spec }: Tuning, operator: RecipeComponent): boolean {
  const selector = valueAt(operator.values, ['controllerManager', 'selectors']);
  const { matchLabels, matchExpressions } = spec.nodeSelectors ?? {};
  const labels = Object.entries(matchLabels ?? {});
  return !matchExpressions?.length && labels.every(([key, value]) => isFields(selector) && selector[key] === value);
}

function operatorShutOut(tuning: Tuning, { operator, operatorVersion, workloadGate }: GateInputs): Diagnostic[] {
  const { runtimeRequired, autoTaintNewNodes } = tuning.spec;
  if (!operator || !runtimeRequired || !(autoTaintNewNodes || workloadGate)) return [];
  const tolerations = valueAt(operator.values, ['controllerManager', 'tolerations']);
  const taint = taintInForce(operatorVersion, operator.configuredTaint);
  // Without a list in the values, the chart's own tolerations apply, and those are not known here.
  if (!Array.isArray(tolerations) || !coversOperator(tuning, operator)) return [];
  if (tolerates(tolerations.filter(isFields) as Toleration[], taint) || taint.effect === 'PreferNoSchedule') return [];
  const message =
    `${NEVER}: ${tuning.name} selects the nodes that ${operator.name} runs on, whose pods do not tolerate ${formatTaint(taint)} ` +
    'and alone remove it: set recipe.acceleratedNodeSelector, or add the taint to recipe.systemNodeTolerations';
  return [gateDiagnostic(tuning, message, 'spec')];
}

function deadlocksOf(tunings: readonly Tuning[], behind: ReadonlySet<string>, inputs: GateInputs): Diagnostic[] {
  const { components, operator, workloadGate } = inputs;
  const deadlocks = tunings.flatMap((tuning) => operatorShutOut(tuning, inputs));
  const [first] = tunings;
  if (first && operator && behind.has(operator.name)) {
    const message = `${NEVER}: ${operator.name} does the tuning and removes the taint, but depends on ${first.component} and so waits behind the gate: remove that dependency`;
    deadlocks.push(gateDiagnostic(first, message));
  }
  for (const tuning of components.filter(({ name }) => behind.has(name)).flatMap((component) => component.tunings)) {
    if (!tuning.spec.runtimeRequired) continue;
    const message = `${NEVER}: the taint stays until ${tuning.name} is complete, but ${tuning.component} waits behind the gate: move it to ${first?.component}`;
    deadlocks.push(gateDiagnostic(tuning, message, 'spec', 'runtimeRequired'));
  }
  if (workloadGate && !(operator && tunings.some(({ spec }) => spec.runtimeRequired))) {
    const lack = operator
      ? 'no NodeWright or Skyhook with runtimeRequired: true'
      : 'no enabled nodewright-operator or skyhook-operator';
    const message = `${NEVER}: nothing would remove ${formatTaint(workloadGate.taint)}, since the recipe has ${lack}: add one, or leave the workload gate out`;
    deadlocks.push({ ...workloadGate.place, message });
  }
  return deadlocks;
}

function warnAbout(tuning: Tuning, behind: ReadonlySet<string>, inputs: GateInputs, diagnostics: Diagnostics): void {
  if (!inputs.operator) {
    const message = `the recipe installs no operator for ${tuning.name}, so the gate stays shut unless one is already running`;
    diagnostics.warn(gateDiagnostic(tuning, message));
  }
  const separateNfd = inputs.components.some(({ name }) => name === 'nfd' && !behind.has(name));
  for (const label of gpuOperatorLabelsOf(tuning)) {
    if (!behind.has('gpu-operator') || (separateNfd && label.startsWith('feature.'))) continue;
    const message = `${tuning.name} selects on ${label}, which gpu-operator sets only after the gate, so a new cluster's nodes are not tuned first: select on a node pool's own label`;
    diagnostics.warn(gateDiagnostic(tuning, message, 'spec', 'nodeSelectors'));
  }
}

/** One gate stands after all tuning that waits for no other, and before all that depends on any of it. */
export function planGate(inputs: GateInputs, diagnostics: Diagnostics): Gate {
  const { components, operator, operatorVersion } = inputs;
  const tuned = components.filter(({ tunings }) => tunings.length > 0);
  const behind = new Set(
    [...inputs.dependencies.keys()].filter((name) => {
      const ancestors = ancestorsOf(name, inputs.dependencies);
      return tuned.some((component) => ancestors.has(component.name));
    }),
  );
  const gated = tuned.filter(({ name }) => !behind.has(name));
  const before = gated.map(({ name }) => name);
  const tunings = gated.flatMap((component) => component.tunings);
  for (const tuning of tunings) warnAbout(tuning, behind, inputs, diagnostics);

  function impliedFor(name: string): readonly string[] {
    if (behind.has(name)) return before;
    // Tuning needs the operator's CRD, whether or not the recipe says so.
    const needsOperator = operator && before.includes(name) && name !== operator.name && !behind.has(operator.name);
    return needsOperator ? [operator.name] : [];
  }
  const dependencies = new Map(
    [...inputs.dependencies].map(([name, needs]) => [name, [...needs, ...impliedFor(name)]]),
  );
  const host = operator ?? gated[0];
  const plan = host && {
    operatorNamespace: host.namespace,
    operatorVersion,
    configuredTaint: operator?.configuredTaint,
    tunings: tunings.map(({ name }) => name),
    runtimeRequired: tunings.some(({ spec }) => spec.runtimeRequired),
  };
  return { plan, tunings, before, behind, dependencies, deadlocks: deadlocksOf(tunings, behind, inputs) };
}

/** What holds the gate shut. Without `runtimeRequired` nothing removes a taint, so status alone does. */
export function gateTaintsFor({ plan }: Gate): Taint[] {
  return plan?.runtimeRequired ? gateTaintsOf(plan.configuredTaint) : [];
}
