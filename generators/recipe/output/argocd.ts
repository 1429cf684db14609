import { posix } from 'node:path';
import { InputError, within } from '../../base/diagnostics.js';
import { shortDigest } from '../../base/digest.js';
import type { Fields } from '../../base/records.js';
import { SERVER_SIDE_APPLY, SYNC_OPTIONS_ANNOTATION } from '../../kube/keys.js';
import { annotated, listIn, type Manifest } from '../../kube/manifest.js';
import { markFor } from '../../syncer/waves.js';
import type { RecipeComponent } from '../components.js';
import type { RecipeOutput } from '../loaded-recipe.js';
import type { Stack } from '../stack.js';
import { holdsOtherObjects, type Stage } from './stages.js';

const IN_CLUSTER = { server: 'https://kubernetes.default.svc' };

/** Large CRDs do not fit client-side apply's annotation, which also drops the nulls that unset a chart's defaults. */

/** An operator's chart leaves these for cert-manager or the operator itself to fill. */
const INJECTED_CERTIFICATES = [
  ...['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'].map((kind) => ({
    group: 'admissionregistration.k8s.io',
    kind,
    jqPathExpressions: ['.webhooks[]?.clientConfig.caBundle'],
  })),
  {
    group: 'apiextensions.k8s.io',
    kind: 'CustomResourceDefinition',
    jsonPointers: ['/spec/conversion/webhook/clientConfig/caBundle'],
  },
];

function applicationSource({ name, release, values }: RecipeComponent): Fields | undefined {
  if (release?.type !== 'Kustomize') {
    // With `chart`, Argo CD wants an OCI registry without its scheme. The version keeps its "v": OCI tags are exact.
    return (
      release && {
        repoURL: release.repository.replace(/^oci:\/\//, ''),
        chart: release.chart,
        targetRevision: release.version,
        helm: { releaseName: name, valuesObject: values },
      }
    );
  }
  const { repository, path, tag, patches } = release;
  const kustomize = { patches: patches.map((patch) => ({ patch })) };
  return { repoURL: repository, path, targetRevision: tag, ...(patches.length > 0 && { kustomize }) };
}

function renderApplication(
  name: string,
  source: Fields | undefined,
  namespace: string | undefined,
  { config }: Stack,
): Manifest {
  const { argocd } = config.recipe;
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: argocd.namespace, finalizers: ['resources-finalizer.argocd.argoproj.io'] },
    spec: {
      project: argocd.project,
      source,
      destination: { ...(argocd.destination ?? IN_CLUSTER), ...(namespace && { namespace }) },
      ignoreDifferences: INJECTED_CERTIFICATES,
      syncPolicy: {
        automated: { prune: true, selfHeal: true },
        syncOptions: [
          ...(namespace ? ['CreateNamespace=true'] : []),
          SERVER_SIDE_APPLY,
          'RespectIgnoreDifferences=true',
        ],
        retry: { limit: 10, backoff: { duration: '10s', factor: 2, maxDuration: '3m' } },
      },
    },
  };
}

function placed(manifest: Manifest, wave: number, { config }: Stack): Manifest {
  const own = listIn(manifest, SYNC_OPTIONS_ANNOTATION);
  // A custom resource's kind is unknown until an earlier wave has installed its chart.
  const added = [SERVER_SIDE_APPLY, 'SkipDryRunOnMissingResource=true'].filter(
    (option) => !own.some((given) => given.split('=')[0] === option.split('=')[0]),
  );
  const guarded = holdsOtherObjects(manifest);
  const marked = annotated(manifest, {
    [SYNC_OPTIONS_ANNOTATION]: [...own, ...added].join(','),
    // Or an object that is kept after it left the recipe would leave the Application out of sync for good.
    ...(guarded && { 'argocd.argoproj.io/compare-options': 'IgnoreExtraneous' }),
  });
  return markFor('argocd', { manifest: marked, wave, guarded }, config.onDelete);
}

/** Applications and manifests for one parent Application, which orders them by wave. */
export function argoOutput(stack: Stack, stages: readonly Stage[], outPath: string | undefined): RecipeOutput {
  const { argocd, repoURL, branch } = stack.config.recipe;
  const subfolders: Record<string, Manifest[]> = {};

  // The parent applies to Argo CD's own cluster, so manifests for another need an Application and a folder.
  function remoteApplicationOf({ name, manifests }: Stage): Manifest {
    if (repoURL === undefined || outPath === undefined) {
      const message =
        'manifests reach another cluster through committed folders: set recipe.repoURL, and render with --out';
      throw new InputError({ ...within(stack.place, 'argocd', 'destination'), message });
    }
    // A new path changes the Application, so that its wave waits for the new content rather than pass on the old.
    const folder = `${name}-${shortDigest(manifests)}`;
    subfolders[folder] = manifests.map((manifest) => placed(manifest, 0, stack));
    const source = { repoURL, targetRevision: branch, path: posix.join(outPath, folder) };
    return renderApplication(name, source, undefined, stack);
  }

  function objectsOf(stage: Stage): readonly Manifest[] {
    const { name, component, manifests } = stage;
    if (component) return [renderApplication(name, applicationSource(component), component.namespace, stack)];
    return argocd.destination && manifests.length > 0 ? [remoteApplicationOf(stage)] : manifests;
  }

  const manifests = stages.flatMap((stage) => objectsOf(stage).map((manifest) => placed(manifest, stage.wave, stack)));
  return argocd.destination ? { manifests, subfolders } : { manifests };
}
