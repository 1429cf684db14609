import { Option, type Command } from 'commander';
import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { alertObjects, alertRules } from '../../generators/install/alerts.js';
import { tokenSecretName } from '../../generators/install/clusters.js';
import { dynamoCrds } from '../../generators/install/crds.js';
import { clusterObjects, installObjects, neededSecrets } from '../../generators/install/install.js';
import { syncerPatches } from '../../generators/install/patches.js';
import type { InstallSettings } from '../../generators/install/settings.js';
import { findConfig, readConfig } from '../folder/read-config.js';
import { LOCAL_IMAGE } from '../system/image.js';
import { print, say } from '../system/terminal.js';
import { printJson, printManifests, printYaml } from '../yaml/print.js';
import { installSettings, type InstallFlags } from './install-settings.js';
import { collect, fleetOption, outputOption, prometheusOption, syncerOption } from './options.js';

function configuredImage(): string | undefined {
  const diagnostics = new Diagnostics();
  const { config } = readConfig(findConfig('.', {}, diagnostics), {}, diagnostics);
  diagnostics.throwErrors();
  return config.image;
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

async function install(flags: InstallFlags): Promise<void> {
  if (flags.crds) {
    print(printManifests(dynamoCrds(), flags.output));
    return say('note: pipe these to `kubectl create -f -`, only on a cluster that has no Dynamo operator');
  }
  const image = flags.image ?? configuredImage();
  const settings = await installSettings(flags, image ?? LOCAL_IMAGE);
  if (flags.alerts === 'operator') return print(printManifests(alertObjects(settings), flags.output));
  if (flags.alerts === 'plain') return print((flags.output === 'json' ? printJson : printYaml)(alertRules()));
  if (flags.cluster !== undefined) {
    print(printManifests(clusterObjects(settings), flags.output));
    const secret = `${settings.namespace}/${tokenSecretName(settings)}`;
    return say(
      `note: apply these to ${flags.cluster}, and give the hub's kubeconfig the token of its Secret ${secret}: see docs/install.md`,
    );
  }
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
    .option(
      '--branch <branch>',
      'push to this branch instead of --ref (default: `branch` in the fleet file; for Flux, else wavegate)',
    )
    .addOption(fleetOption())
    .addOption(
      new Option('--cluster <context>', "print only the part of this one of the fleet's clusters").conflicts([
        'patch',
        'crds',
      ]),
    )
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
    .option('--notify', "post rollouts' events to the URL `notifyUrl` of advance's Secret")
    .addOption(
      new Option('--alerts <form>', "print only alert rules, for Prometheus's operator or as a plain rules file")
        .choices(['operator', 'plain'])
        .conflicts(['patch', 'crds', 'cluster']),
    )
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
