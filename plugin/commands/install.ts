import { Option, type Command } from 'commander';
import * as z from 'zod';
import { Diagnostics, InputError, parseWith } from '../../generators/base/diagnostics.js';
import { NamespaceName, type Syncer } from '../../generators/config/config.js';
import { dynamoCrds } from '../../generators/install/crds.js';
import { installObjects, neededSecrets } from '../../generators/install/install.js';
import { HEALTH_CHECKS, syncerPatches } from '../../generators/install/patches.js';
import { MAX_NAMESPACES_READ_APART } from '../../generators/install/rbac.js';
import type { InstallSettings } from '../../generators/install/settings.js';
import { findConfig, readConfig } from '../folder/read-config.js';
import { RepositoryPath, RepositoryUrl, Revision } from '../git/names.js';
import { LOCAL_IMAGE } from '../system/image.js';
import { print, say } from '../system/terminal.js';
import { printJson, printManifests, printYaml } from '../yaml/print.js';
import { collect, outputOption, prometheusOption, syncerOption } from './options.js';

interface InstallFlags {
  readonly for: Syncer;
  readonly image?: string;
  readonly repo?: string;
  readonly ref: string;
  readonly path: string;
  readonly branch?: string;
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
  readonly prometheus?: string;
  readonly generator: boolean;
  readonly policy: boolean;
  readonly patch?: string;
  readonly crds?: boolean;
  readonly output: 'yaml' | 'json';
}

const DEFAULT_NAMESPACE: Record<Syncer, string> = { argocd: 'argocd', flux: 'flux-system' };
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
const Name = z
  .string()
  .regex(
    /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/,
    'use at most 40 lower-case letters, digits and "-", starting with a letter',
  );

function configuredImage(): string | undefined {
  const diagnostics = new Diagnostics();
  const { config } = readConfig(findConfig('.', {}, diagnostics), {}, diagnostics);
  diagnostics.throwErrors();
  return config.image;
}

function installSettings(flags: InstallFlags, image: string): InstallSettings {
  const diagnostics = new Diagnostics();
  function checked(flag: string, schema: z.ZodType<string>, value: string): string {
    return diagnostics.attempt(() => parseWith(schema, value, { file: flag })) ?? value;
  }

  const ref = checked('--ref', Revision, flags.ref);
  const path = checked('--path', RepositoryPath, flags.path);
  const named = flags.branch ?? DEFAULT_BRANCH[flags.for];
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
  const git = {
    name: flags.gitName && checked('--git-name', Identity, flags.gitName),
    email: flags.gitEmail && checked('--git-email', Identity, flags.gitEmail),
    proxy: flags.gitProxy && checked('--git-proxy', ProxyUrl, flags.gitProxy),
    signs: flags.gitSign,
    hasCa: flags.gitCa,
  };
  const settings = {
    syncer: flags.for,
    name: checked('--name', Name, flags.name),
    namespace: checked('--namespace', NamespaceName, flags.namespace ?? DEFAULT_NAMESPACE[flags.for]),
    image: checked('--image', Image, image),
    repository:
      flags.repo === undefined
        ? undefined
        : { url: checked('--repo', RepositoryUrl, flags.repo), ref, path, branch, ...git },
    graphNamespaces: (flags.graphNamespace ?? []).map((name) => checked('--graph-namespace', NamespaceName, name)),
    appNamespaces: (flags.appNamespace ?? []).map((name) => checked('--app-namespace', NamespaceName, name)),
    ownChecks: (flags.skipHealth ?? []).map((kind) => checked('--skip-health', CheckedKind, kind)),
    podProxy: flags.podProxy,
    prometheus: flags.prometheus && checked('--prometheus', PrometheusUrl, flags.prometheus),
    generator: flags.generator,
    policy: flags.policy,
  };
  diagnostics.throwErrors();
  return settings;
}

function printPatch(settings: InstallSettings, name: string, format: InstallFlags['output']): void {
  const patch = syncerPatches(settings)[name];
  if (!patch)
    throw new InputError(`--for ${settings.syncer} has no ${name} patch: only Argo CD runs Wavegate as a plugin`);
  print(format === 'json' ? printJson(patch) : printYaml(patch));
}

function sayWhatIsLeft(settings: InstallSettings): void {
  const { repository, namespace, syncer } = settings;
  if (!repository) say('note: rollouts need `advance`, which is left out: add --repo URL');
  for (const { name, keys, purpose } of neededSecrets(settings)) {
    say(`note: create the Secret ${namespace}/${name}, with the keys ${keys.join(', ')} (${purpose})`);
  }
  if (syncer === 'argocd') {
    say(
      'note: patch argocd-repo-server with `--patch sidecar` and argocd-cm with `--patch health`: see docs/argocd.md',
    );
  }
}

function install(flags: InstallFlags): void {
  if (flags.crds) {
    print(printManifests(dynamoCrds(), flags.output));
    return say('note: pipe these to `kubectl create -f -`, only on a cluster that has no Dynamo operator');
  }
  const image = flags.image ?? configuredImage();
  const settings = installSettings(flags, image ?? LOCAL_IMAGE);
  if (flags.patch) {
    printPatch(settings, flags.patch, flags.output);
  } else {
    print(printManifests(installObjects(settings), flags.output));
    sayWhatIsLeft(settings);
  }
  if (image === undefined && flags.patch !== 'health') {
    say(`warning: no registry has the image ${LOCAL_IMAGE}: build the Dockerfile, push it, and name it with --image`);
  }
}

export function define(program: Command): void {
  program
    .command('install')
    .description('print the manifests that install Wavegate for Argo CD or Flux')
    .addOption(syncerOption())
    .option('--image <image>', 'the Wavegate image (default: `image` in ./wavegate.yaml)')
    .option('--repo <url>', 'the repository that the services follow; without it they are left out')
    .option('--ref <branch>', 'the branch that people merge into', 'main')
    .option('--path <folder>', 'advance every Wavegate folder at or below this one', '.')
    .option('--branch <branch>', 'push to this branch instead of --ref (default for Flux: wavegate)')
    .option('--git-name <name>', 'who commits the steps (default: Wavegate)')
    .option('--git-email <address>', 'their address (default: wavegate@localhost)')
    .option('--git-sign', "sign each commit with the SSH key `signingKey` of advance's Secret")
    .option('--git-ca', 'trust the CA `ca.crt` of the Secrets for the Git server')
    .option('--git-proxy <url>', 'reach an HTTP(S) Git server through this proxy')
    .option('--namespace <name>', "the syncer's namespace, where the services run (default: argocd or flux-system)")
    .option('--graph-namespace <name>', 'grant access to this namespace instead of all; repeatable', collect)
    .option('--app-namespace <name>', 'another namespace with Applications or Kustomizations; repeatable', collect)
    .option('--name <name>', "the start of every object's name; use one per repository", 'wavegate')
    .option('--skip-health <kind>', 'leave out the health check of this kind, to keep your own; repeatable', collect)
    .option('--pod-proxy', 'let advance ask the pods of --graph-namespace from outside the cluster')
    .addOption(prometheusOption())
    .option('--no-generator', 'leave out the ApplicationSet generator')
    .option('--no-policy', 'leave out the admission policies, which need Kubernetes 1.30')
    .addOption(
      new Option('--patch <name>', "print only a patch for the syncer's own objects").choices(['sidecar', 'health']),
    )
    .addOption(
      new Option('--crds', "print only Dynamo's CRDs, for a cluster with no Dynamo operator").conflicts('patch'),
    )
    .addOption(outputOption('yaml', 'json'))
    .action(install);
}
