import { Option, type Command } from 'commander';
import { collect, outputOption, syncerOption } from './options.js';

export function addServiceCommands(program: Command): void {
  program
    .command('serve')
    .description('run the Argo CD ApplicationSet generator')
    .requiredOption('--config <file>', 'the repositories that may be read')
    .requiredOption('--token-file <file>', 'the bearer token that requests must carry')
    .option('--listen <host:port>', 'the address to serve on', '127.0.0.1:8080')
    .action(async (flags) => (await import('./serve.js')).serve(flags));

  program
    .command('install')
    .description('print the manifests that install Wavegate for Argo CD or Flux')
    .addOption(syncerOption())
    .option('--image <image>', 'the Wavegate image (default: `image` in ./wavegate.yaml)')
    .option('--repo <url>', 'the repository that the services follow; without it they are left out')
    .option('--ref <branch>', 'the branch that people merge into', 'main')
    .option('--path <folder>', 'advance every Wavegate folder at or below this one', '.')
    .option('--branch <branch>', 'push to this branch instead of --ref (default for Flux: wavegate)')
    .option('--namespace <name>', "the syncer's namespace, where the services run (default: argocd or flux-system)")
    .option('--graph-namespace <name>', 'grant access to this namespace instead of all; repeatable', collect)
    .option('--app-namespace <name>', 'another namespace with Applications or Kustomizations; repeatable', collect)
    .option('--name <name>', "the start of every object's name; use one per repository", 'wavegate')
    .option('--no-generator', 'leave out the ApplicationSet generator')
    .option('--no-policy', 'leave out the admission policies, which need Kubernetes 1.30')
    .addOption(
      new Option('--patch <name>', "print only a patch for the syncer's own objects").choices(['sidecar', 'health']),
    )
    .addOption(outputOption('yaml', 'json'))
    .action(async (flags) => (await import('./install.js')).install(flags));
}
