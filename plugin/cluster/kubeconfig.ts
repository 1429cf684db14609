import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { parse, YAMLError } from 'yaml';
import * as z from 'zod';
import { InputError } from '../../generators/base/diagnostics.js';
import { messageOf } from '../system/terminal.js';

export interface ConnectOptions {
  readonly context?: string;
  /** Takes the place of `KUBECONFIG`. */
  readonly kubeconfig?: string;
}

const User = z.looseObject({
  tokenFile: z.string().nullish(),
  exec: z
    .looseObject({ apiVersion: z.string().optional(), command: z.string(), env: z.array(z.unknown()).nullish() })
    .nullish(),
});
const KubeconfigFile = z.looseObject({ users: z.array(z.looseObject({ user: User.nullish() })).nullish() });

/** Adds what kubectl does for a user entry and the library does not. */
function completeUser(user: z.infer<typeof User>, folder: string): void {
  const { tokenFile, exec } = user;
  if (tokenFile) user.token = readFileSync(resolve(folder, tokenFile), 'utf8').trim();
  if (!exec) return;
  if (exec.command.includes('/')) exec.command = resolve(folder, exec.command);
  const info = { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  exec.env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
}

function loadFile(config: KubeConfig, file: string): KubeConfig {
  try {
    const text = readFileSync(file, 'utf8');
    const parsed = KubeconfigFile.safeParse(parse(text, { logLevel: 'error' }) || {});
    if (!parsed.success) throw new Error('it does not have the fields of one');
    for (const { user } of parsed.data.users ?? []) if (user) completeUser(user, dirname(file));
    config.loadFromString(JSON.stringify(parsed.data));
    config.makePathsAbsolute(dirname(file));
    return config;
  } catch (error) {
    // A YAML error quotes the lines around it, which may hold a token.
    const reason = error instanceof YAMLError ? 'it is not valid YAML' : messageOf(error);
    throw new InputError({ origin: { file }, message: `cannot be read as a kubeconfig: ${reason}` });
  }
}

/**
 * Finds the cluster as kubectl does. The library's own search falls back to a server on localhost,
 * lets the last file choose the context, and refuses a name that two files share.
 */
export async function loadKubeconfig({ context, kubeconfig }: ConnectOptions): Promise<KubeConfig> {
  const searched = (kubeconfig ?? process.env.KUBECONFIG) || join(homedir(), '.kube', 'config');
  const files = searched.split(delimiter).filter((file) => existsSync(file));
  if (files.length === 0 && !process.env.KUBERNETES_SERVICE_HOST) {
    throw new InputError(`no kubeconfig at ${searched}: set KUBECONFIG, or run in a pod with a service account`);
  }
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  if (files.length === 0) config.loadFromCluster();
  const parts = files.length === 0 ? [config] : files.map((file) => loadFile(new KubeConfig(), resolve(file)));
  // Look-ups take the first entry of a name, so the first file wins.
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: context ?? parts.map((part) => part.currentContext).find(Boolean) ?? '',
  });
  if (!config.getCurrentCluster()) {
    const { currentContext, contexts } = config;
    const lack = currentContext ? `has no cluster for context "${currentContext}"` : 'has no current context';
    const names = contexts.map(({ name }) => name).join(', ') || 'none';
    throw new InputError(`${searched} ${lack}: choose one with --context (it has: ${names})`);
  }
  return config;
}
