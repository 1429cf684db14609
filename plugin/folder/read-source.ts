import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import {
  Diagnostics,
  InputError,
  type Diagnostic,
  type Origin,
  type RawDocument,
} from '../../generators/base/diagnostics.js';
import { CONFIG_FILE, type Config } from '../../generators/config/config.js';
import type { HelmConfig } from '../../generators/config/helm-config.js';
import type { SourceDocument } from '../../generators/kube/manifest.js';
import {
  absolutePath,
  accessing,
  confine,
  displayPath,
  reachable,
  readStandardInput,
  readText,
  STDIN_NAME,
  type FileScope,
} from '../system/files.js';
import { withoutChartVersion } from './chart-version.js';
import { Collector, type SourceText } from './collector.js';
import { marksWavegateFolder } from './find-folders.js';
import { buildChart, type BuiltChart } from './helm.js';
import { KUSTOMIZATION_FILES } from './kustomization.js';
import { buildKustomization } from './kustomize.js';
import { listFolder } from './list-folder.js';
import { findConfig, pathsNamedIn, readConfig, type Settings } from './read-config.js';

export interface SourceOptions extends FileScope {
  /** A settings file to read instead of the folder's wavegate.yaml. */
  readonly config?: string;
  /** In place of the settings' own, for a chart's templates. */
  readonly namespace?: string;
  /** A chart that the settings do not name yet. */
  readonly helm?: HelmConfig;
}

export interface SourceFiles {
  /** Absolute. For a file it is the file's folder, and for standard input the working folder. */
  readonly folder: string;
  readonly config: Config;
  /** Absent without a wavegate.yaml. */
  readonly configOrigin?: Origin;
  /** The keys that it sets. */
  readonly writtenKeys: string[];
  readonly documents: SourceDocument[];
  /** Present if a chart gave some of them. */
  readonly chart?: BuiltChart;
  /** Documents of kind RecipeResult, as parsed. They have no name, so they are not Kubernetes objects. */
  readonly recipeResults: RawDocument[];
  /** What is wrong with the files. The caller adds its own faults, and must not render while there are any. */
  readonly faults: Diagnostic[];
  readonly warnings: Diagnostic[];
}

function isFolder(path: string, scope: FileScope): boolean {
  const file = displayPath(path, scope);
  const name = basename(path);
  if (accessing(file, () => statSync(reachable(path, scope))).isDirectory()) return true;
  if (!marksWavegateFolder(name) && !KUSTOMIZATION_FILES.includes(name)) return false;
  throw new InputError({ origin: { file }, message: 'holds settings, not objects: name its folder instead' });
}

function* textsIn(
  folder: string,
  excluded: string[],
  scope: FileScope,
  diagnostics: Diagnostics,
): Generator<SourceText> {
  for (const { path, kind } of listFolder(folder, excluded, scope, diagnostics)) {
    const file = displayPath(path, scope);
    const text = diagnostics.attempt(() =>
      kind === 'file' ? readText(path, scope) : buildKustomization(path, scope, diagnostics),
    );
    if (text === undefined) continue;
    yield kind === 'file' ? { file, text, found: true } : { file: `kustomize build ${file}`, text };
  }
}

/** Beside a ledger, no input would render without complaint, and the syncer would prune all that the ledger lacks. */
function pipedText(): string {
  const text = readStandardInput();
  if (text.trim() !== '') return text;
  const message = 'is empty, as when the command before the pipe fails: fix that, or name the folder instead';
  throw new InputError({ origin: { file: STDIN_NAME }, message });
}

/** Collects the folder's chart, if it has one, and then its other files. */
function collectFolder(
  folder: string,
  { config, configOrigin, namedPaths }: Settings,
  options: SourceOptions,
  collector: Collector,
  diagnostics: Diagnostics,
): BuiltChart | undefined {
  const { helm = config.helm, namespace = config.namespace } = options;
  const place = { origin: configOrigin ?? { file: CONFIG_FILE }, path: ['helm'] };
  const chart =
    helm && diagnostics.attempt(() => buildChart(folder, { ...helm, namespace, place }, options, diagnostics));
  collector.collect(chart?.texts ?? []);
  collector.documents.push(...withoutChartVersion(collector.documents.splice(0)));
  // A chart's own files are its templates' to read.
  if (helm && confine(resolve(folder, helm.chart), {}) === confine(folder, {})) return chart;
  const named = [...namedPaths, ...pathsNamedIn({ helm })].map((other) => resolve(folder, other));
  collector.collect(textsIn(folder, [options.config ?? [], named].flat(), options, diagnostics));
  return chart;
}

/** Reads a folder, a file, or `-` for standard input. It throws only for a bad `path` or an input past a limit. */
export function readSource(path: string, options: SourceOptions = {}): SourceFiles {
  const diagnostics = new Diagnostics();
  const collector = new Collector(diagnostics);
  const piped = path === '-';
  const start = absolutePath(piped ? '.' : path, options);
  const folder = piped || isFolder(start, options) ? start : dirname(start);
  const configPath = options.config ?? findConfig(folder, options, diagnostics);
  const settings = readConfig(configPath, options, diagnostics);

  let chart: BuiltChart | undefined;
  if (piped) collector.collect([{ file: STDIN_NAME, text: pipedText() }]);
  else if (folder !== start) collector.collect([{ file: displayPath(start, options), text: readText(start, options) }]);
  else chart = collectFolder(folder, settings, options, collector, diagnostics);
  const { documents, recipeResults } = collector;
  const { config, configOrigin, writtenKeys } = settings;
  const { errors: faults, warnings } = diagnostics;
  return { folder, config, configOrigin, writtenKeys, documents, chart, recipeResults, faults, warnings };
}
