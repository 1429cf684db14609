import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { Cluster as ClusterEntry, KubeConfig } from '@kubernetes/client-node';
import { parse, YAMLError } from 'yaml';
import * as z from 'zod';
import { InputError } from '../../generators/base/diagnostics.js';
import { proxyFor } from '../system/proxy.js';
import { messageOf } from '../system/terminal.js';

export interface ConnectOptions {
  readonly context?: string;
  /** Takes the place of `KUBECONFIG`. */
  readonly kubeconfig?: string;
}

const Exec = z.looseObject({
  apiVersion: z.string().optional(),
  command: z.string(),
  env: z.array(z.unknown()).nullish(),
  installHint: z.string().nullish(),
  provideClusterInfo: z.boolean().nullish(),
});
const User = z.looseObject({
  tokenFile: z.string().nullish(),
  'as-groups': z.array(z.string()).nullish(),
  exec: Exec.nullish(),
});
const Extensions = z.array(z.looseObject({ name: z.string(), extension: z.unknown() })).nullish();
const KubeconfigFile = z.looseObject({
  users: z.array(z.looseObject({ user: User.nullish() })).nullish(),
  clusters: z.array(z.looseObject({ cluster: z.looseObject({ extensions: Extensions }).nullish() })).nullish(),
});

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

/** What the library drops from an entry, by its own form of that entry. */
const dropped = new WeakMap<object, { groups?: string[] | null; execConfig?: unknown }>();

/** The current context, with all that kubectl makes of it and the library does not. */
export interface Kubeconfig {
  readonly config: KubeConfig;
  readonly impersonatedGroups: readonly string[];
  readonly installHint?: string | null;
}

function resolvePaths(user: z.infer<typeof User>, folder: string): void {
  const { tokenFile, exec } = user;
  if (tokenFile) user.token = readFileSync(resolve(folder, tokenFile), 'utf8').trim();
  if (exec?.command.includes('/')) exec.command = resolve(folder, exec.command);
}

function execInfo({ apiVersion, provideClusterInfo }: z.infer<typeof Exec>, entry: ClusterEntry): string {
  const cluster = provideClusterInfo && {
    server: entry.server,
    'tls-server-name': entry.tlsServerName,
    'insecure-skip-tls-verify': entry.skipTLSVerify || undefined,
    'certificate-authority-data': entry.caFile ? readFileSync(entry.caFile, 'base64') : entry.caData,
    'proxy-url': entry.proxyUrl,
    config: dropped.get(entry)?.execConfig,
  };
  return JSON.stringify({
    apiVersion,
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: cluster || undefined },
  });
}

function completed(config: KubeConfig, cluster: ClusterEntry): Kubeconfig {
  const user = config.getCurrentUser();
  const exec = Exec.nullish().parse(user?.exec);
  const env = exec && [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: execInfo(exec, cluster) }];
  // As through `kubectl proxy`. Credentials are not sent in the clear unless the file says so.
  const isPlain = cluster.server.startsWith('http:') && !cluster.skipTLSVerify;
  config.users = isPlain || !user ? [] : [{ ...user, exec: exec && { ...exec, env } }];
  config.clusters = [
    {
      ...cluster,
      skipTLSVerify: cluster.skipTLSVerify || isPlain,
      proxyUrl: cluster.proxyUrl ?? proxyFor(cluster.server),
      caFile: cluster.caFile ?? (cluster.caData ? undefined : process.env.SSL_CERT_FILE),
    },
  ];
  return { config, impersonatedGroups: (user && dropped.get(user)?.groups) ?? [], installHint: exec?.installHint };
}

function loadFile(config: KubeConfig, file: string): KubeConfig {
  try {
    const text = readFileSync(file, 'utf8');
    const parsed = KubeconfigFile.safeParse(parse(text, { logLevel: 'error' }) || {});
    if (!parsed.success) throw new Error('it does not have the fields of one');
    for (const { user } of parsed.data.users ?? []) if (user) resolvePaths(user, dirname(file));
    config.loadFromString(JSON.stringify(parsed.data));
    config.makePathsAbsolute(dirname(file));
    const { users, clusters } = parsed.data;
    config.users.forEach((user, at) => dropped.set(user, { groups: users?.[at]?.user?.['as-groups'] }));
    config.clusters.forEach((cluster, at) => {
      const extension = clusters?.[at]?.cluster?.extensions?.find(({ name }) => name === EXEC_EXTENSION)?.extension;
      dropped.set(cluster, { execConfig: extension });
    });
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
export async function loadKubeconfig({ context, kubeconfig }: ConnectOptions): Promise<Kubeconfig> {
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
  const cluster = config.getCurrentCluster();
  if (!cluster) {
    const { currentContext, contexts } = config;
    const lack = currentContext ? `has no cluster for context "${currentContext}"` : 'has no current context';
    const names = contexts.map(({ name }) => name).join(', ') || 'none';
    throw new InputError(`${searched} ${lack}: choose one with --context (it has: ${names})`);
  }
  return completed(config, cluster);
}
