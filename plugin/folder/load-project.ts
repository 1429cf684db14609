import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Diagnostics, InputError, parseWith } from '../../generators/base/diagnostics.js';
import {
  CONFIG_FILE,
  LEDGER_FOLDER,
  NamespaceName,
  type Backend,
  type Config,
} from '../../generators/config/config.js';
import { isGraphDocument, namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import { STATE_FILE } from '../../generators/ledger/ledger-files.js';
import type { Ledger } from '../../generators/ledger/ledger.js';
import { buildProject, type FolderProject, type Project } from '../../generators/project/project.js';
import type { LoadedRecipe } from '../../generators/recipe/loaded-recipe.js';
import { displayPath } from '../system/files.js';
import { checkZeroIsMeant } from './chart-replicas.js';
import { findWavegateFolders } from './find-folders.js';
import { readLedgers } from './ledger-store.js';
import { CHART_SKIPPED } from './list-folder.js';
import { loadRecipe } from './load-recipe.js';
import { readSource, type SourceFiles, type SourceOptions } from './read-source.js';

export interface LoadOptions extends SourceOptions {
  /** A `.wavegate` folder, or the folder that holds one. */
  readonly ledger?: string;
  readonly target?: Backend;
  readonly data?: string;
  readonly set?: string[];
  readonly workloadGate?: string;
  /** What an earlier load of this folder read, and has not been written since. */
  readonly unchanged?: { readonly source: SourceFiles; readonly ledgers: readonly Ledger[] };
}

export interface LoadedProject extends FolderProject {
  readonly source: SourceFiles;
  readonly ledgerDir: string;
  /** A folder with graphs only names its recipe. One without renders it. */
  readonly recipe?: LoadedRecipe;
}

function namedLedgerDir({ ledger, cwd = '.' }: LoadOptions): string | undefined {
  if (ledger === undefined) return undefined;
  const given = resolve(cwd, ledger);
  // Taking a mistyped path for "no ledger" would render a first install beside the running workers.
  if (!existsSync(`${given}/`))
    throw new InputError(`--ledger ${ledger}: no such folder; \`wavegate init\` creates one`);
  const holdsSource = [LEDGER_FOLDER, CONFIG_FILE].some((name) => existsSync(join(given, name)));
  if (holdsSource) return join(given, LEDGER_FOLDER);
  const names = readdirSync(given).filter((name) => !name.startsWith('.'));
  const holdsLedger = names.some((name) => existsSync(join(given, name, STATE_FILE)));
  if (holdsLedger || names.length === 0 || basename(given) === LEDGER_FOLDER) return given;
  throw new InputError(`--ledger ${ledger}: holds no ledger; name the folder with the graph's ${CONFIG_FILE}`);
}

export function configWithFlags(config: Config, { target = config.target, namespace }: LoadOptions): Config {
  if (namespace === undefined) return { ...config, target };
  return { ...config, target, namespace: parseWith(NamespaceName, namespace, { file: '--namespace' }) };
}

/** A flag that the settings file does not repeat would record a generation which the next render no longer asks for. */
export function checkFlagsAgainstFile(config: Config, source: SourceFiles): void {
  for (const key of ['target', 'namespace'] as const) {
    if (config[key] === source.config[key]) continue;
    const message = `is ${source.config[key]}, but --${key} says ${config[key]}: change the file, or drop the flag`;
    throw new InputError({ origin: source.configOrigin ?? { file: CONFIG_FILE }, path: [key], message });
  }
}

/** The syncer and `advance` must see the same graphs, and only one of them would be given the flag. */
function checkFlagsAgainstLedgers({ graphs, config }: Project, written: Config): void {
  const diagnostics = new Diagnostics();
  for (const graph of graphs) {
    const { source, ledger, name, namespace } = graph;
    const contradiction = (flag: string, value: string): void =>
      diagnostics.error({
        message: `${flag} contradicts the ledger, which has graph ${namespacedName(graph)} ${value}: drop the flag, or change ${CONFIG_FILE}`,
      });
    const recorded = ledger?.generations.at(-1)?.target;
    if (!recorded) continue;
    if (config.target !== written.target && source && source.target !== recorded) {
      contradiction(`--target ${config.target}`, `on target ${recorded}`);
    }
    if (config.namespace !== written.namespace && !source && graphs.some((other) => other.source?.name === name)) {
      contradiction(`--namespace ${config.namespace}`, `in namespace ${namespace}`);
    }
  }
  diagnostics.throwErrors();
}

/** One file of a folder says nothing about the graphs in its other files, so they have not "left the source". */
function ledgersOfFile(ledgers: readonly Ledger[], { documents }: SourceFiles): Ledger[] {
  const names = new Set(
    documents.filter(({ manifest }) => isGraphDocument(manifest)).map(({ manifest }) => manifest.metadata.name),
  );
  return ledgers.filter(({ name }) => names.has(name));
}

export function adviceOnEmpty({ chart, warnings, folder }: SourceFiles, path: string, cwd?: string): string {
  if (chart) return 'the chart renders none with these values';
  const below =
    path === '-' || isFile(path, cwd) ? undefined : findWavegateFolders(folder).find((each) => each !== '.');
  if (below)
    return `its Wavegate folders are below it, so name one, such as ${join(path, below)}, or add --recursive where the command has it`;
  return warnings.some(({ message }) => message === CHART_SKIPPED)
    ? `to render its Helm chart, run \`wavegate init\`, or set helm in ${CONFIG_FILE}`
    : 'add one, or give another path';
}

export function isFile(path: string, cwd = '.'): boolean {
  return path !== '-' && (statSync(resolve(cwd, path), { throwIfNoEntry: false })?.isFile() ?? false);
}

/** Reads a source with its configuration, ledgers and recipe, or throws every fault in them. */
export function loadProject(path: string, options: LoadOptions = {}): LoadedProject {
  const namedLedger = namedLedgerDir(options);
  const besideLedger = path === '-' && namedLedger ? join(dirname(namedLedger), CONFIG_FILE) : undefined;
  const configFile = options.config ?? (besideLedger && existsSync(besideLedger) ? besideLedger : undefined);
  const source = options.unchanged?.source ?? readSource(path, { ...options, config: configFile });
  const diagnostics = new Diagnostics(source.faults, source.warnings);

  const ledgerDir = namedLedger ?? join(source.folder, LEDGER_FOLDER);
  const found = readLedgers(ledgerDir, options, diagnostics, options.unchanged?.ledgers);
  const ledgers = !namedLedger && isFile(path, options.cwd) ? ledgersOfFile(found, source) : found;
  const recipe = diagnostics.attempt(() => loadRecipe(source, options));
  const config = configWithFlags(source.config, options);
  const writtenKeys = [...source.writtenKeys, ...(options.namespace === undefined ? [] : ['namespace'])];
  const project = buildProject(
    { ...source, config, writtenKeys, ledgers, gateTaints: recipe?.gateTaints },
    diagnostics,
  );
  checkFlagsAgainstLedgers(project, source.config);
  const { chart } = source;
  if (chart) {
    const plain = source.documents.filter(({ origin }) => !chart.texts.some(({ file }) => file === origin.file));
    checkZeroIsMeant(project, chart, (documents) =>
      buildProject({ config, writtenKeys, documents: [...documents, ...plain] }),
    );
  }

  const loaded = { ...project, path, source, ledgerDir, recipe };
  if (project.graphs.length > 0) return loaded;
  if (recipe) return { ...loaded, warnings: [...project.warnings, ...recipe.warnings] };
  const kinds = [...new Set(source.documents.map(({ manifest }) => manifest.kind))].join(', ');
  if (kinds && source.configOrigin && !isFile(path, options.cwd) && path !== '-') return loaded;
  throw new InputError({
    origin: { file: path === '-' ? 'standard input' : displayPath(resolve(options.cwd ?? '.', path), options) },
    message: `holds no DynamoGraphDeployment and no recipe${kinds && ` (only ${kinds})`}: ${adviceOnEmpty(source, path, options.cwd)}`,
  });
}

/** The project as it will load once these graphs' ledgers are gone. */
export function withoutLedgers(project: LoadedProject, dropped: readonly ObjectName[]): LoadedProject {
  const { config, source, gateTaints } = project;
  const kept = new Map(
    project.graphs.filter((graph) => !dropped.includes(graph)).map((graph) => [namespacedName(graph), graph]),
  );
  const ledgers = [...kept.values()].flatMap(({ ledger }) => ledger ?? []);
  const { graphs } = buildProject({ ...source, config, ledgers, gateTaints });
  return { ...project, graphs: graphs.map((graph) => kept.get(namespacedName(graph)) ?? graph) };
}
