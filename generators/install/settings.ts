import type { Fields, StringMap } from '../base/records.js';
import type { Syncer } from '../config/config.js';
import type { Manifest } from '../kube/manifest.js';

/** The repository that the services follow. */
export interface FollowedRepository {
  readonly url: string;
  /** The branch that people merge into. */
  readonly ref: string;
  /** Every Wavegate folder at or below this path is advanced. */
  readonly path: string;
  /** A branch of Wavegate's own for the ledger and the output, when `ref` is not to be written. */
  readonly branch?: string;
  /** The fleet file, from the top of the repository, if it is not the usual one. */
  readonly fleet?: string;
  /** Who commits. */
  readonly name?: string;
  readonly email?: string;
  /** Whether the Secrets hold a key to sign commits with, and the CA of the Git server. */
  readonly signs?: boolean;
  readonly hasCa?: boolean;
  readonly proxy?: string;
}

export interface InstallSettings {
  readonly syncer: Syncer;
  /** Starts the name of every object, so that one cluster can hold an installation per repository. */
  readonly name: string;
  /** The syncer's namespace, in which the services run too. */
  readonly namespace: string;
  readonly image: string;
  /** Without one there is nothing for the services to do, and they are left out. */
  readonly repository?: FollowedRepository;
  /** Present if the fleet names contexts: the hub's own, and those that a Secret must hold. */
  readonly hub?: { readonly context: string; readonly otherContexts: readonly string[] };
  /** Whether this cluster runs graphs, and whether it holds their Applications or Kustomizations. */
  readonly hasGraphs: boolean;
  readonly hasSyncer: boolean;
  /** Empty means all. */
  readonly graphNamespaces: readonly string[];
  /** Namespaces beside `namespace` that hold Applications, or Kustomizations and their sources. */
  readonly appNamespaces: readonly string[];
  /** The kinds for which the user keeps a health check of their own. */
  readonly ownChecks: readonly string[];
  /** Whether `advance` may ask the pods of `graphNamespaces` through the API server. */
  readonly podProxy?: boolean;
  readonly prometheus?: readonly string[];
  /** Whether the Secret of `advance` holds a URL to post events to. */
  readonly notifies?: boolean;
  readonly generator: boolean;
  readonly policy: boolean;
}

export type InstallPart = 'advance' | 'clusters' | 'generator' | 'patches' | 'sequence';

export function installName({ name }: InstallSettings, component: InstallPart): string {
  return `${name}-${component}`;
}

export function installLabels({ name }: InstallSettings, component: InstallPart): StringMap {
  return {
    'app.kubernetes.io/name': 'wavegate',
    'app.kubernetes.io/part-of': name,
    'app.kubernetes.io/component': component,
  };
}

/** Makes a component's objects. They take its name and the installation's namespace unless `metadata` says otherwise. */
export function installObjectMaker(
  settings: InstallSettings,
  component: InstallPart,
): (apiVersion: string, kind: string, body: Fields, metadata?: Partial<Manifest['metadata']>) => Manifest {
  return (apiVersion, kind, body, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: {
      name: installName(settings, component),
      ...(!/^(Cluster|ValidatingAdmission)/.test(kind) && { namespace: settings.namespace }),
      labels: installLabels(settings, component),
      ...metadata,
    },
    ...body,
  });
}
