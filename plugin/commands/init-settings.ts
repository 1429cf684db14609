import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { CONFIG_FILE, LEDGER_FOLDER, NamespaceName, type Config } from '../../generators/config/config.js';
import type { HelmConfig } from '../../generators/config/helm-config.js';
import { isGraphDocument } from '../../generators/kube/manifest.js';
import { findChart } from '../folder/find-chart.js';
import { isFile, type LoadedProject, type LoadOptions } from '../folder/load-project.js';
import { readSource } from '../folder/read-source.js';
import { openRepository } from '../git/repository.js';
import { confine, displayPath, readText } from '../system/files.js';
import { say } from '../system/terminal.js';
import { printYaml } from '../yaml/print.js';

function starterConfig({ version, target, namespace }: Config, helm?: HelmConfig): string {
  return `${printYaml({ version, target, namespace, ...(helm && { helm }) })}
# What Dynamo's operator would add to every pod. A change to either starts a rollout.
# env: {NATS_SERVER: "nats://nats.dynamo-system:4222"}
# imagePullSecrets: [registry-credentials]
`;
}

/** The one namespace that all of a new folder's graphs name, as they do under Kustomize's `namespace`. */
export function ownNamespace(path: string, options: LoadOptions): string | undefined {
  if (path === '-' || isFile(path) || options.config !== undefined || options.ledger !== undefined) return undefined;
  if ([CONFIG_FILE, LEDGER_FOLDER].some((name) => existsSync(join(path, name)))) return undefined;
  const graphs = readSource(path, options).documents.filter(({ manifest }) => isGraphDocument(manifest));
  const [only, ...others] = new Set(graphs.map(({ manifest }) => manifest.metadata.namespace));
  return others.length === 0 ? NamespaceName.safeParse(only).data : undefined;
}

/** Only for a folder that has nothing else to render, and that has never been recorded. */
export async function chartToName(path: string, options: LoadOptions): Promise<HelmConfig | undefined> {
  if (path === '-' || options.config !== undefined || !statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return undefined;
  if (existsSync(join(path, LEDGER_FOLDER))) return undefined;
  const { documents, recipeResults, writtenKeys } = readSource(path, options);
  if (writtenKeys.includes('helm') || writtenKeys.includes('recipe') || recipeResults.length > 0) return undefined;
  if (documents.some(({ manifest }) => isGraphDocument(manifest))) return undefined;
  const folder = confine(path, options);
  const top = options.root ?? (await openRepository(folder).catch(() => undefined))?.top ?? folder;
  return findChart(folder, confine(top, {}), options);
}

export function writeConfig(
  { source, config }: LoadedProject,
  helm: HelmConfig | undefined,
  options: LoadOptions,
): void {
  const file = join(source.folder, CONFIG_FILE);
  if (!source.configOrigin) writeFileSync(file, starterConfig(config, helm), { flag: 'wx' });
  else if (helm) {
    const settings = parseDocument(readText(file, options));
    settings.set('helm', helm);
    writeFileSync(file, settings.toString());
  } else return;
  say(`Wrote ${displayPath(file, options)}${helm ? `, with the chart ${helm.chart} as release ${helm.release}` : ''}`);
}
