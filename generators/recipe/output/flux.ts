import { posix } from 'node:path';
import { shortDigest } from '../../base/digest.js';
import type { Fields } from '../../base/records.js';
import type { Manifest } from '../../kube/manifest.js';
import { markFor } from '../../syncer/waves.js';
import type { Chart, RecipeComponent } from '../components.js';
import type { RecipeOutput } from '../loaded-recipe.js';
import type { Stack } from '../stack.js';
import { isTuning } from '../tuning.js';
import { holdsOtherObjects, nearestDependencies, type Stage } from './stages.js';

const SOURCE_API = 'source.toolkit.fluxcd.io/v1';
const CHART_LAYER = { mediaType: 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', operation: 'copy' };

/** What `flux bootstrap` creates. */
const BOOTSTRAP_SOURCE = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };

function fluxObject(apiVersion: string, kind: string, name: string, spec: Fields, { config }: Stack): Manifest {
  return { apiVersion, kind, metadata: { name, namespace: config.recipe.flux.namespace }, spec };
}

function referenceTo({ kind, metadata }: Manifest): Fields {
  return { kind, name: metadata.name };
}

function dependsOn(names: readonly string[]): Fields {
  return names.length > 0 ? { dependsOn: names.map((name) => ({ name })) } : {};
}

function chartSourceOf(name: string, { repository, chart, version }: Chart, stack: Stack): Manifest {
  if (!repository.startsWith('oci://')) {
    return fluxObject(SOURCE_API, 'HelmRepository', name, { interval: '1h', url: repository }, stack);
  }
  // An OCI tag cannot hold "+", so Helm pushes it as "_".
  const ref = { tag: version.replaceAll('+', '_') };
  const spec = { interval: '1h', url: `${repository}/${chart}`, ref, layerSelector: CHART_LAYER };
  return fluxObject(SOURCE_API, 'OCIRepository', name, spec, stack);
}

function helmObjectsOf(name: string, component: RecipeComponent, chart: Chart, stack: Stack): Manifest[] {
  const { namePrefix, flux } = stack.config.recipe;
  const source = chartSourceOf(name, chart, stack);
  const sourceRef = referenceTo(source);
  const hasChart = (other: string): boolean =>
    stack.components.some((candidate) => candidate.name === other && candidate.release?.type === 'Helm');
  const action = { crds: 'CreateReplace', ...(flux.disableWait.includes(component.name) && { disableWait: true }) };
  const spec = {
    interval: '30m',
    timeout: '10m',
    releaseName: component.name,
    targetNamespace: component.namespace,
    storageNamespace: component.namespace,
    ...(source.kind === 'OCIRepository'
      ? { chartRef: sourceRef }
      : { chart: { spec: { chart: chart.chart, version: chart.version, sourceRef } } }),
    ...dependsOn(nearestDependencies(component.name, stack, hasChart).map((other) => namePrefix + other)),
    install: { ...action, createNamespace: true, remediation: { retries: 3 } },
    // A failed upgrade is not rolled back: for the GPU Operator, that would reload the drivers a second time.
    upgrade: action,
    values: component.values,
  };
  return [source, fluxObject('helm.toolkit.fluxcd.io/v2', 'HelmRelease', name, spec, stack)];
}

function renderKustomization(stage: Stage, content: Fields, stack: Stack): Manifest {
  // A timeout only means "try again". Until it ends, a fix is not applied, and one of Flux's few workers is taken.
  const timing = { interval: '10m', retryInterval: '10s', timeout: '1m' };
  // Flux would wait for a tuning's `status.observedGeneration`, which may never catch up. The gate waits instead.
  const wait = !stage.manifests.some(isTuning);
  const spec = { ...timing, ...content, prune: true, wait, ...dependsOn(stage.dependsOn) };
  return fluxObject('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', stage.name, spec, stack);
}

/** The source that holds the rendered folder, and the object for it if it is ours to create. */
function renderedSourceOf(stack: Stack): { sourceRef: Fields; objects: Manifest[] } {
  const { flux, repoURL, branch, namePrefix } = stack.config.recipe;
  if (flux.sourceRef || repoURL === undefined) return { sourceRef: flux.sourceRef ?? BOOTSTRAP_SOURCE, objects: [] };
  const spec = { interval: '1m', url: repoURL, ref: { branch } };
  const repository = fluxObject(SOURCE_API, 'GitRepository', `${namePrefix}wavegate-recipe`, spec, stack);
  return { sourceRef: referenceTo(repository), objects: [repository] };
}

/**
 * A Kustomization and a folder per stage, charts included: a HelmRelease can wait only for another, never for a Job.
 * They share one source, so each also waits for its dependencies to reach the same commit, which orders upgrades.
 */
export function fluxOutput(stack: Stack, namespaces: Stage, stages: readonly Stage[], outPath: string): RecipeOutput {
  const { sourceRef, objects } = renderedSourceOf(stack);
  const subfolders: Record<string, Manifest[]> = {};
  const marked = (manifest: Manifest): Manifest =>
    markFor('flux', { manifest, wave: 0, guarded: holdsOtherObjects(manifest) }, stack.config.onDelete);

  function objectsOf(stage: Stage): Manifest[] {
    const { name, component } = stage;
    const release = component?.release;
    if (component && release?.type === 'Kustomize') {
      const { repository, tag, path, patches } = release;
      const ref = /^[0-9a-f]{40}$/.test(tag) ? { commit: tag } : { tag };
      const source = fluxObject(SOURCE_API, 'GitRepository', name, { interval: '1h', url: repository, ref }, stack);
      const patched = patches.length > 0 && { patches: patches.map((patch) => ({ patch })) };
      return [source, renderKustomization(stage, { sourceRef: referenceTo(source), path, ...patched }, stack)];
    }
    const contents =
      component && release?.type === 'Helm' ? helmObjectsOf(name, component, release, stack) : stage.manifests;
    // A stage that has not been told of a new dependency, as when its parent is suspended, must not find its new content.
    const folder = stage.dependsOn.length > 0 ? `${name}-${shortDigest(stage.dependsOn)}` : name;
    subfolders[folder] = contents.map(marked);
    return [renderKustomization(stage, { sourceRef, path: `./${posix.join(outPath, folder)}` }, stack)];
  }

  return { manifests: [...namespaces.manifests, ...objects, ...stages.flatMap(objectsOf)].map(marked), subfolders };
}
