import { posix, resolve } from 'node:path';
import { InputError, type Diagnostic } from '../../generators/base/diagnostics.js';
import { CONFIG_FILE } from '../../generators/config/config.js';
import { lacksNamespace } from '../../generators/kube/namespaces.js';
import type { LoadedProject } from './load-project.js';

/** The plugin runs in the Application's folder, and `.git` may have been left out, so the top is found by climbing. */
export function checkoutTop(): string {
  const depth = posix
    .normalize(process.env.ARGOCD_APP_SOURCE_PATH ?? '.')
    .split('/')
    .filter((part) => part !== '' && part !== '.').length;
  return resolve('.', '../'.repeat(depth));
}

/** The destination is only checked, never used: `advance` cannot see it, and the namespace is part of the hash. */
export function checkDestination({ config, source, graphs }: LoadedProject): void {
  const destination = process.env.ARGOCD_APP_NAMESPACE;
  if (!destination || destination === config.namespace || graphs.length === 0) return;
  const unplaced = source.documents.find(({ manifest }) => lacksNamespace(manifest));
  if (!unplaced) return;
  throw new InputError({
    origin: unplaced.origin,
    path: ['metadata', 'namespace'],
    message:
      `not set, so it would be ${config.namespace}, but the Application's destination is ${destination}: ` +
      `put "namespace: ${destination}" in ${CONFIG_FILE}, or change the destination`,
  });
}

/** Argo CD sends a JSON list, or `null`. */
export function parameterWarnings(): Diagnostic[] {
  if (!process.env.ARGOCD_APP_PARAMETERS?.includes('{')) return [];
  return [{ message: `the plugin's parameters are ignored, since \`advance\` could not see them: use ${CONFIG_FILE}` }];
}
