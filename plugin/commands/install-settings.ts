import * as z from 'zod';
import { Diagnostics, InputError, parseWith } from '../../generators/base/diagnostics.js';
import { NamespaceName, type Syncer } from '../../generators/config/config.js';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { clusterPart, hubPart, type FleetPart } from '../../generators/install/fleet-part.js';
import { HEALTH_CHECKS } from '../../generators/install/patches.js';
import { MAX_NAMESPACES_READ_APART } from '../../generators/install/rbac.js';
import type { InstallSettings } from '../../generators/install/settings.js';
import type { PrometheusFlag } from '../cluster/prometheus.js';
import { fleetToInstall, type FleetToInstall } from '../git/install-fleet.js';
import { RepositoryPath, RepositoryUrl, Revision } from '../git/names.js';

export interface InstallFlags {
  readonly for: Syncer;
  readonly image?: string;
  readonly repo?: string;
  readonly ref: string;
  readonly path: string;
  readonly branch?: string;
  readonly fleet?: string;
  readonly cluster?: string;
  readonly namespace?: string;
  readonly graphNamespace?: string[];
  readonly appNamespace?: string[];
  readonly name: string;
  readonly gitName?: string;
  readonly gitEmail?: string;
  readonly gitSign?: boolean;
  readonly gitCa?: boolean;
  readonly gitProxy?: string;
  readonly skipHealth?: string[];
  readonly podProxy?: boolean;
  readonly prometheus?: readonly PrometheusFlag[];
  readonly notify?: boolean;
  readonly alerts?: 'operator' | 'plain';
  readonly generator: boolean;
  readonly policy: boolean;
  readonly patch?: string;
  readonly crds?: boolean;
  readonly output: 'yaml' | 'json';
}

const DEFAULT_NAMESPACE: Record<Syncer, string> = { argocd: 'argocd', flux: 'flux-system' };
/** It exists everywhere. A namespace of our own would be deleted, with all that is in it, on uninstalling. */
const NAMESPACE_WITHOUT_SYNCER = 'kube-system';
/** Flux cannot run the renderer, so it always needs a branch that holds the output. */
const DEFAULT_BRANCH: Partial<Record<Syncer, string>> = { flux: 'wavegate' };

const Image = z.string().regex(/^\w[\w.:/@[\]-]*$/, 'not an image reference');
const CheckedKind = z.enum(HEALTH_CHECKS.map(({ kind }) => kind));
// Kubernetes would expand "$(".
const Identity = z.string().regex(/^[^$<>\p{Cc}]{1,200}$/u, 'leave out "$", "<", ">" and control characters');
const ProxyUrl = z
  .string()
  .regex(/^(https?|socks5h?):\/\/[\w.:[\]-]+\/?$/, 'write it like http://proxy.example.com:3128, with no credentials');
const PrometheusUrl = z.string().regex(/^[^@$]*$/, 'leave out credentials and "$", since this is printed');
const PrometheusContext = z.string().regex(/^[^$]*$/, 'leave out "$", which Kubernetes would expand');
const Name = z
  .string()
  .regex(
    /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/,
    'use at most 40 lower-case letters, digits and "-", starting with a letter',
  );

function partOf({ fleet, folders }: FleetToInstall, { cluster }: InstallFlags): FleetPart {
  if (cluster === undefined) return hubPart(fleet, folders);
  if (fleet) return clusterPart(fleet, cluster);
  throw new InputError(`--cluster needs a ${FLEET_FILE}: run this in its repository, or name it with --fleet`);
}

export async function installSettings(flags: InstallFlags, image: string): Promise<InstallSettings> {
  const diagnostics = new Diagnostics();
  function checked(flag: string, schema: z.ZodType<string>, value: string): string {
    return diagnostics.attempt(() => parseWith(schema, value, { file: flag })) ?? value;
  }

  const ref = checked('--ref', Revision, flags.ref);
  const path = checked('--path', RepositoryPath, flags.path);
  const found = await fleetToInstall(flags.fleet, RepositoryPath.safeParse(flags.path).data ?? '.');
  const part = partOf(found, flags);
  const file = found.fleet?.origin.file ?? FLEET_FILE;
  const fleet = file === FLEET_FILE ? undefined : checked('--fleet', RepositoryPath, file);
  const named = flags.branch ?? found.fleet?.branch ?? DEFAULT_BRANCH[flags.for];
  const branch = named === undefined ? undefined : checked('--branch', Revision, named);
  if (branch === ref)
    diagnostics.error({ message: `--branch and --ref are both ${ref}: give Wavegate a branch of its own` });
  if ((flags.graphNamespace?.length ?? 0) > MAX_NAMESPACES_READ_APART) {
    const message = `past ${MAX_NAMESPACES_READ_APART} namespaces, \`advance\` watches the whole cluster: leave the flag out`;
    diagnostics.error({ origin: { file: '--graph-namespace' }, message });
  }
  if (flags.podProxy && !flags.graphNamespace)
    diagnostics.error({
      origin: { file: '--pod-proxy' },
      message: 'is never granted for the whole cluster: add --graph-namespace',
    });
  if (flags.podProxy && !part.hasGraphs)
    diagnostics.error({ origin: { file: '--pod-proxy' }, message: 'the hub runs no graph: give it with --cluster' });
  if (flags.notify && flags.repo === undefined)
    diagnostics.error({ origin: { file: '--notify' }, message: 'is for `advance`, which needs --repo' });
  const usualNamespace = part.hasSyncer || part.hub ? DEFAULT_NAMESPACE[flags.for] : NAMESPACE_WITHOUT_SYNCER;
  const git = {
    name: flags.gitName && checked('--git-name', Identity, flags.gitName),
    email: flags.gitEmail && checked('--git-email', Identity, flags.gitEmail),
    proxy: flags.gitProxy && checked('--git-proxy', ProxyUrl, flags.gitProxy),
    signs: flags.gitSign,
    hasCa: flags.gitCa,
  };
  const settings = {
    ...part,
    syncer: flags.for,
    name: checked('--name', Name, flags.name),
    namespace: checked('--namespace', NamespaceName, flags.namespace ?? usualNamespace),
    image: checked('--image', Image, image),
    repository:
      flags.repo === undefined
        ? undefined
        : { url: checked('--repo', RepositoryUrl, flags.repo), ref, path, branch, fleet, ...git },
    graphNamespaces: (flags.graphNamespace ?? []).map((name) => checked('--graph-namespace', NamespaceName, name)),
    appNamespaces: (flags.appNamespace ?? []).map((name) => checked('--app-namespace', NamespaceName, name)),
    ownChecks: (flags.skipHealth ?? []).map((kind) => checked('--skip-health', CheckedKind, kind)),
    podProxy: flags.podProxy,
    prometheus: flags.prometheus?.map(
      ({ context, url }) =>
        (context ? `${checked('--prometheus', PrometheusContext, context)}=` : '') +
        checked('--prometheus', PrometheusUrl, url),
    ),
    notifies: flags.notify,
    generator: flags.generator,
    policy: flags.policy,
  };
  diagnostics.throwErrors();
  return settings;
}
