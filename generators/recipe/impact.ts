import { isDeepStrictEqual } from 'node:util';
import { Diagnostics, formatPath } from '../base/diagnostics.js';
import { compareText, isFields } from '../base/records.js';
import { formatTaint } from '../kube/taint.js';
import type { RecipeComponent } from './components.js';
import type { LoadedRecipe } from './loaded-recipe.js';
import { gateManifests } from './output/gate-job.js';
import type { Tuning } from './tuning.js';
import { valueAt } from './value-paths.js';

/** A change after which an operator may take workloads off GPU nodes. A reboot includes a drain. */
export interface NodeDisruption {
  readonly component: string;
  readonly effect: 'drain' | 'reboot';
  /** It may quote the user's names and versions, but never a value. */
  readonly reason: string;
}

export interface RecipeImpact {
  readonly disruptions: NodeDisruption[];
  /** How the gate differs, in a sentence each. With none it is unchanged, and its Job does not run again. */
  readonly gateChanges: string[];
}

type Package = NonNullable<Tuning['spec']['packages']>[string];

/** Values that reach a driver's pods or repartition GPUs. Either needs the node's GPU workloads gone. */
const DRIVER_VALUES = new Map([
  [
    'gpu-operator',
    ['driver', 'daemonsets', 'gdrcopy', 'gds', 'mig', 'migManager', 'sandboxWorkloads', 'vfioManager', 'vgpuManager'],
  ],
  ['network-operator', ['ofedDriver']],
]);

function changedPaths(before: unknown, after: unknown, path: readonly string[]): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isFields(before) || !isFields(after)) return [formatPath(path)];
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])].sort(compareText);
  return keys.flatMap((key) => changedPaths(before[key], after[key], [...path, key]));
}

/** The operator drains a node before any interrupt, and never without one. */
function effectOf(...versions: (Package | undefined)[]): NodeDisruption['effect'] | undefined {
  const interrupts = versions
    .flatMap((item) => [
      item?.interrupt,
      ...(isFields(item?.configInterrupts) ? Object.values(item.configInterrupts) : []),
    ])
    .filter(isFields);
  if (interrupts.length === 0) return undefined;
  return interrupts.some(({ type }) => type === 'reboot') ? 'reboot' : 'drain';
}

function packageChange(
  before: Package | undefined,
  after: Package | undefined,
  selectorChanged: boolean,
): string | undefined {
  if (!before) return 'is added';
  if (!after) return 'is removed';
  const fields = changedPaths({ ...before, resources: null }, { ...after, resources: null }, []);
  if (fields.length > 0) return `changes ${fields.join(', ')}`;
  return selectorChanged ? 'runs on any node that the new selector adds' : undefined;
}

function tuningDisruptions(before: Tuning | undefined, { name, component, spec }: Tuning): NodeDisruption[] {
  const [earlier, later] = [before?.spec.packages ?? {}, spec.packages ?? {}];
  const selectorChanged = !isDeepStrictEqual(before?.spec.nodeSelectors, spec.nodeSelectors);
  return Object.keys({ ...earlier, ...later }).flatMap((key) => {
    const effect = effectOf(earlier[key], later[key]);
    const change = packageChange(earlier[key], later[key], selectorChanged);
    return effect && change ? [{ component, effect, reason: `package ${key} of ${name} ${change}` }] : [];
  });
}

/** Manifests that configure a driver: NVIDIADrivers, NicClusterPolicies and the kernel module parameters. */
function driverManifestsOf(component: RecipeComponent): Record<string, unknown> {
  const parameters = valueAt(component.values, ['driver', 'kernelModuleConfig', 'name']);
  const manifests = component
    .manifests(new Diagnostics())
    .map(({ manifest }) => manifest)
    .filter(
      ({ kind, metadata }) => kind === 'NVIDIADriver' || kind === 'NicClusterPolicy' || metadata.name === parameters,
    );
  return Object.fromEntries(
    manifests.map(({ kind, metadata, spec, data }) => [`${kind} ${metadata.name}`, spec ?? data]),
  );
}

function versionOf({ release }: RecipeComponent): string | undefined {
  return release?.type === 'Helm' ? release.version : release?.tag;
}

function driverChanges(
  before: RecipeComponent,
  after: RecipeComponent | undefined,
  moves: readonly string[],
): string[] {
  const keys = DRIVER_VALUES.get(before.name);
  if (!keys) return [];
  if (!after) return ['it is removed, and its drivers and device plugins with it'];
  const changes = moves.map((setting) => `${setting} changes, so it may be uninstalled and installed anew`);
  if (before.namespace !== after.namespace) changes.push(`it is installed anew in namespace ${after.namespace}`);
  const ownsDriver = [before, after].some(({ values }) => valueAt(values, ['driver', 'enabled']) !== false);
  if (ownsDriver && !isDeepStrictEqual(before.release, after.release)) {
    changes.push(
      `its chart goes from ${versionOf(before)} to ${versionOf(after)}, which may replace the driver's pods`,
    );
  }
  const values = keys.flatMap((key) => changedPaths(before.values[key] ?? {}, after.values[key] ?? {}, [key]));
  if (values.length > 0) changes.push(`its values change at ${values.join(', ')}`);
  const [earlier, later] = [driverManifestsOf(before), driverManifestsOf(after)];
  const objects = Object.keys({ ...earlier, ...later }).filter((key) => !isDeepStrictEqual(earlier[key], later[key]));
  return [...changes, ...objects.map((object) => `${object} changes`)];
}

/** The settings that name or place each Application or HelmRelease. The syncer prunes one that gets another identity. */
function homeOf({ stack }: LoadedRecipe): unknown {
  const { namePrefix, argocd, flux } = stack.config.recipe;
  return {
    namePrefix,
    argocd: { namespace: argocd.namespace, destination: argocd.destination },
    flux: { namespace: flux.namespace },
  };
}

function gateJobOf(recipe: LoadedRecipe | undefined): string | undefined {
  return recipe && gateManifests(recipe.stack, recipe.image).find(({ kind }) => kind === 'Job')?.metadata.name;
}

function gateFactsOf({ gateTaints, gatePlan, stack }: LoadedRecipe): Record<string, string> {
  const list = (items: Iterable<string>): string => [...items].sort(compareText).join(', ') || 'none';
  return {
    taints: list(gateTaints.map(formatTaint)),
    tunings: list(gatePlan?.tunings ?? []),
    'waiting components': list(stack.components.map(({ name }) => name).filter((name) => stack.gate.behind.has(name))),
  };
}

function gateChangesOf(before: LoadedRecipe | undefined, after: LoadedRecipe | undefined): string[] {
  const [earlierJob, laterJob] = [gateJobOf(before), gateJobOf(after)];
  if (!after || !laterJob) return earlierJob ? ['the gate is removed, so nothing waits for node tuning'] : [];
  if (!before || !earlierJob) return [`a gate is added, which waits for ${gateFactsOf(after).tunings}`];
  const earlier = gateFactsOf(before);
  const changes = Object.entries(gateFactsOf(after))
    .filter(([fact, value]) => earlier[fact] !== value)
    .map(([fact, value]) => `the gate's ${fact} change from ${earlier[fact]} to ${value}`);
  return earlierJob === laterJob
    ? changes
    : [...changes, 'the gate runs again, and what is behind it waits until it opens'];
}

/** What going from one recipe to another may do to GPU nodes. Either may be absent. It errs towards reporting. */
export function recipeImpact(before: LoadedRecipe | undefined, after: LoadedRecipe | undefined): RecipeImpact {
  const [earlier, later] = [before?.stack.components ?? [], after?.stack.components ?? []];
  const earlierTunings = new Map(earlier.flatMap(({ tunings }) => tunings).map((tuning) => [tuning.name, tuning]));
  const byTuning = later
    .flatMap(({ tunings }) => tunings)
    .flatMap((tuning) => tuningDisruptions(earlierTunings.get(tuning.name), tuning));
  const moves = before && after ? changedPaths(homeOf(before), homeOf(after), ['recipe']) : [];
  const byDriver = earlier.flatMap((component) => {
    const successor = later.find(({ name }) => name === component.name);
    return driverChanges(component, successor, moves).map((reason) => ({
      component: component.name,
      effect: 'drain' as const,
      reason,
    }));
  });
  return { disruptions: [...byTuning, ...byDriver], gateChanges: gateChangesOf(before, after) };
}
