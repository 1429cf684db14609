import type { Diagnostics } from '../../base/diagnostics.js';
import { compareText, words } from '../../base/records.js';
import { apiGroupOf, identityOf, RBAC_GROUP, type Manifest } from '../../kube/manifest.js';
import type { ComponentManifest, RecipeComponent } from '../components.js';
import { ancestorsOf, depthsOf } from '../dependencies.js';
import type { Stack } from '../stack.js';
import { withCanonicalQuantities } from '../tuning.js';
import { gateManifests, gateNameOf } from './gate-job.js';

/** A step that a syncer applies, and waits for, as a whole: a component's release, or some manifests. */
export interface Stage {
  /** Of its Application or Kustomization, and of its folder. */
  readonly name: string;
  readonly wave: number;
  /** The stages that it waits for. All have a lower wave. */
  readonly dependsOn: readonly string[];
  readonly component?: RecipeComponent;
  readonly manifests: readonly Manifest[];
}

/** A component's wave is ten times its depth, which leaves room around it. */
const WAVES_PER_DEPTH = 10;
const OFFSETS = { namespaces: -2, prerequisites: -1, release: 0, resources: 1, gate: 2 };

const BUILT_IN_NAMESPACES = new Set(['default', 'kube-system', 'kube-public', 'kube-node-lease']);
const PREREQUISITE_GROUPS = new Set(['apiextensions.k8s.io', RBAC_GROUP, 'scheduling.k8s.io']);
const PREREQUISITE_KINDS = words('Namespace ConfigMap Secret ServiceAccount ResourceQuota LimitRange');

/** What a chart's pods may need in order to start. The rest may need the chart's CRDs or webhooks. */
function isPrerequisite({ manifest: { apiVersion, kind }, early }: ComponentManifest): boolean {
  return (
    early || (apiVersion === 'v1' ? PREREQUISITE_KINDS.has(kind) : PREREQUISITE_GROUPS.has(apiGroupOf(apiVersion)))
  );
}

/** Deleting one of these deletes all that is in it or of its kind, so no syncer may prune it. */
export function holdsOtherObjects({ kind }: Manifest): boolean {
  return kind === 'Namespace' || kind === 'CustomResourceDefinition';
}

function checkDistinct(documents: readonly ComponentManifest[], diagnostics: Diagnostics): void {
  const seen = new Map<string, string>();
  for (const { manifest, origin } of documents) {
    const earlier = seen.get(identityOf(manifest));
    const message = `${manifest.kind} ${manifest.metadata.name} is also in ${earlier}: keep one`;
    if (earlier) diagnostics.error({ origin, path: ['metadata', 'name'], message });
    seen.set(identityOf(manifest), origin.file);
  }
}

/** A chart's namespace is created with it, but manifests may come first or have no chart. */
function namespacesFor(manifests: readonly Manifest[]): Manifest[] {
  const declared = new Set(manifests.filter(({ kind }) => kind === 'Namespace').map(({ metadata }) => metadata.name));
  return [...new Set(manifests.flatMap(({ metadata }) => metadata.namespace ?? []))]
    .filter((name) => !declared.has(name) && !BUILT_IN_NAMESPACES.has(name))
    .sort(compareText)
    .map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
}

type StageStep = Omit<Stage, 'dependsOn'>;

/** One component's steps, in order. None if it has no release and its templates gave nothing. */
function stageSteps(
  component: RecipeComponent,
  documents: readonly ComponentManifest[],
  name: string,
  wave: number,
): StageStep[] {
  const manifestsOf = (chosen: readonly ComponentManifest[]): Manifest[] =>
    chosen.map(({ manifest }) => withCanonicalQuantities(manifest));
  const early = documents.filter((document) => (component.release ? isPrerequisite(document) : document.early));
  const late = manifestsOf(documents.filter((document) => !early.includes(document)));
  const main: StageStep[] = component.release
    ? [
        { name, wave: wave + OFFSETS.release, component, manifests: [] },
        { name: `${name}-resources`, wave: wave + OFFSETS.resources, manifests: late },
      ]
    : [{ name, wave, manifests: late }];
  const steps = [
    { name: `${name}-prerequisites`, wave: wave + OFFSETS.prerequisites, manifests: manifestsOf(early) },
    ...main,
  ];
  return steps.filter((step) => 'component' in step || step.manifests.length > 0);
}

/** The nearest components for which `counts` holds, so that order carries through those that are left out. */
export function nearestDependencies(name: string, { gate }: Stack, counts: (component: string) => boolean): string[] {
  return [...ancestorsOf(name, gate.dependencies, counts)].filter(counts).sort(compareText);
}

/** The stack in wave order. The namespaces that the stages need are apart, since they depend on nothing. */
export function stagesOf(
  stack: Stack,
  image: string,
  diagnostics: Diagnostics,
): { namespaces: Stage; stages: Stage[] } {
  const { components, gate } = stack;
  const { namePrefix } = stack.config.recipe;
  const depthOf = depthsOf(gate.dependencies);
  const waveOf = (name: string): number => depthOf(name) * WAVES_PER_DEPTH;
  const loaded = components.map((component) => ({ component, documents: component.manifests(diagnostics) }));
  checkDistinct(
    loaded.flatMap(({ documents }) => documents),
    diagnostics,
  );
  const steps = new Map(
    loaded.map(({ component, documents }) => [
      component.name,
      stageSteps(component, documents, namePrefix + component.name, waveOf(component.name)),
    ]),
  );
  const lastStepOf = (name: string): string[] =>
    steps
      .get(name)
      ?.slice(-1)
      .map((step) => step.name) ?? [];

  const stages: Stage[] = [...steps].flatMap(([name, own]) => {
    const needs = nearestDependencies(name, stack, (other) => lastStepOf(other).length > 0).flatMap(lastStepOf);
    if (gate.behind.has(name)) needs.push(gateNameOf(stack));
    return own.map((step, position) => ({
      ...step,
      dependsOn: position === 0 ? needs : own.slice(position - 1, position).map((earlier) => earlier.name),
    }));
  });
  if (gate.before.length > 0) {
    stages.push({
      name: gateNameOf(stack),
      wave: Math.max(...gate.before.map(waveOf)) + OFFSETS.gate,
      dependsOn: gate.before.flatMap(lastStepOf),
      manifests: gateManifests(stack, image),
    });
  }
  for (const { name } of stages.filter((stage) => stages.find((other) => other.name === stage.name) !== stage)) {
    diagnostics.error({
      ...stack.place,
      message: `Wavegate needs the name ${name} for a step of its own: rename that component`,
    });
  }
  const manifests = namespacesFor(stages.flatMap((stage) => stage.manifests));
  return {
    namespaces: { name: `${namePrefix}wavegate-namespaces`, wave: OFFSETS.namespaces, dependsOn: [], manifests },
    stages: stages.sort((left, right) => left.wave - right.wave || compareText(left.name, right.name)),
  };
}
