import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { PROJECT } from './cli.js';

export const TOOLS = join(PROJECT, '.tools');

/** Each conda-forge package, with the programs that the tests take from it. */
const PACKAGES = {
  'etcd=3.4.16': ['etcd'],
  'kubernetes-server=1.34.3': ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'],
  'kubernetes-client=1.34.3': ['kubectl'],
  'kustomize=5.8.1': ['kustomize'],
  'kubernetes-helm=4.2.0': ['helm'],
  'flux=2.8.8': ['flux'],
};

const isOnPath = (program) => process.env.PATH!.split(delimiter).some((folder) => existsSync(join(folder, program)));

export function install(packages, programs) {
  console.error(`Installing ${packages.join(' ')} from conda-forge into .tools/`);
  const verb = existsSync(join(TOOLS, 'conda-meta')) ? 'install' : 'create';
  const args = [verb, '--yes', '--quiet', '--prefix', TOOLS, '--override-channels', '--channel', 'conda-forge'];
  const { error, status } = spawnSync('micromamba', [...args, ...packages], { stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  const cause = error ? `micromamba could not be started (${error.message})` : 'micromamba failed, as it says above';
  throw new Error(
    `The tests need ${programs.join(', ')}, and ${cause}. Put those programs on PATH, or install micromamba ` +
      '(https://mamba.readthedocs.io) and run the tests again: they then fetch the programs into .tools/.',
  );
}

export function ensurePrograms(packages: Record<string, string[]>) {
  const lacking = Object.entries(packages).filter(([, programs]) => !programs.every(isOnPath));
  if (lacking.length === 0) return;
  install(
    lacking.map(([name]) => name),
    lacking.flatMap(([, programs]) => programs.filter((program) => !isOnPath(program))),
  );
}

// The scripts of the tiers that run programs load this file before any test.
// The user's own programs come first on PATH.
process.env.PATH += delimiter + join(TOOLS, 'bin');
ensurePrograms(PACKAGES);
