import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Diagnostics, InputError, within, type SourceLocation } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { isFields, type Fields } from '../../generators/base/records.js';
import type { HelmConfig } from '../../generators/config/helm-config.js';
import { accessing, confine, displayPath, readText, type FileScope } from '../system/files.js';
import { messageOf } from '../system/terminal.js';
import { parseDocuments } from '../yaml/parse.js';

export const CHART_FILE = 'Chart.yaml';
export const VALUES_FILE = 'values.yaml';
const SCHEMA_FILE = 'values.schema.json';

export interface HelmInputs {
  /** Real paths. */
  readonly chart: string;
  readonly valuesFiles: readonly string[];
  /** What the folder's owner sets: the values files, after the chart's own if the folder is the chart. */
  readonly values: readonly Fields[];
  /** A file with a schema that would make Helm fetch a URL, or read any file. */
  readonly outwardSchema?: string;
  readonly readsClock: boolean;
}

/** Errs towards yes: an escaped letter could spell one of the keywords, and an archive in an archive is not opened. */
const OUTWARD_REFERENCE = new RegExp(
  [
    /"\$(ref|dynamicRef|recursiveRef)"\s*:\s*"(?!#)/,
    /"\$schema"\s*:\s*"(?!https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/20(19-09|20-12)\/)?schema#?")/,
    /\\u00(24|[4-7])/,
    /\.tgz\0/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
const CLOCK_CALL = /\{\{[^}]{0,500}?(?<![.$\w])(now|ago)\b/;
/** It is valid YAML, but not the key that was meant, so the chart would take its default. */
const NO_BREAK_SPACE_AT_KEY = /^ *(\u00a0\s*[\w.-]+:|[\w.-]+:\u00a0)/;

export function isArchive(path: string): boolean {
  return /\.(tgz|tar\.gz)$/.test(path);
}

/** Helm follows every symlink in a chart, and a template can print any of its files. */
export function chartFiles(path: string, scope: FileScope, seen = new Set<string>()): string[] {
  const real = confine(path, scope);
  const stats = accessing(displayPath(path, scope), () => statSync(real));
  if (!stats.isDirectory()) return stats.isFile() ? [path] : [];
  if (seen.has(real)) return [];
  seen.add(real);
  return readdirSync(real).flatMap((name) => chartFiles(join(path, name), scope, seen));
}

/** Good for searching only. An archive gives all its files as one text. */
export function searchableText(path: string, scope: FileScope): string {
  const file = displayPath(path, scope);
  const bytes = accessing(file, () => readFileSync(path));
  try {
    return (isArchive(path) ? gunzipSync(bytes, { maxOutputLength: LIMITS.inputBytes }) : bytes).toString('latin1');
  } catch (error) {
    const message = `cannot be unpacked (${messageOf(error)}): commit the file that \`helm pull\` gives, outside Git LFS`;
    throw new InputError({ origin: { file }, message });
  }
}

export function mayHoldTemplates(path: string): boolean {
  return isArchive(path) || /[\\/]templates[\\/]/.test(path);
}

function readValues(path: string, scope: FileScope): Fields {
  const file = displayPath(path, scope);
  const text = readText(path, scope);
  const pasted = text.split('\n').findIndex((line) => NO_BREAK_SPACE_AT_KEY.test(line));
  if (pasted >= 0) {
    const message = 'a no-break space, as copied from a web page: replace it with a plain space';
    throw new InputError({ origin: { file, lineOf: () => pasted + 1 }, message });
  }
  const [first, second] = parseDocuments(text, file);
  if (second) throw new InputError({ origin: second.origin, message: 'a second document: keep the values in one' });
  if (!first) {
    const message = "is empty, so the chart's defaults would replace what runs: restore it, or write {} to mean that";
    throw new InputError({ origin: { file }, message });
  }
  if (isFields(first.value)) return first.value;
  throw new InputError({ origin: first.origin, message: 'not Helm values: expected a mapping, such as "replicas: 2"' });
}

/** Refuses what is missing or outside the root. `place` is that of the `helm` key. */
export function checkHelmInputs(folder: string, helm: HelmConfig, place: SourceLocation, scope: FileScope): HelmInputs {
  const diagnostics = new Diagnostics();
  function locate(written: string, ...field: PropertyKey[]): string {
    const real = confine(resolve(folder, written), scope);
    if (existsSync(real)) return real;
    throw new InputError({ ...within(place, ...field), message: 'no such file or folder: correct the path' });
  }
  const valuesFiles = helm.values.flatMap((path, at) => diagnostics.attempt(() => locate(path, 'values', at)) ?? []);
  const values = valuesFiles.flatMap<Fields>((path) => diagnostics.attempt(() => readValues(path, scope)) ?? []);
  const chart = diagnostics.attempt(() => locate(helm.chart, 'chart'));
  if (chart !== undefined && !isArchive(chart) && !existsSync(join(chart, CHART_FILE))) {
    const message = `not a chart: name a folder with a ${CHART_FILE}, outside any submodule, or a .tgz file`;
    diagnostics.error({ ...within(place, 'chart'), message });
  }
  if (chart === undefined || diagnostics.errors.length > 0) throw new InputError(diagnostics.errors);

  const files = chartFiles(chart, scope);
  const defaults = join(chart, VALUES_FILE);
  const own = chart === confine(folder, scope) && files.includes(defaults);
  const ownValues = own ? new Diagnostics().attempt(() => readValues(defaults, scope)) : undefined;
  const matches = (pattern: RegExp) => (path: string) => pattern.test(searchableText(path, scope));
  return {
    chart,
    valuesFiles,
    values: ownValues ? [ownValues, ...values] : values,
    outwardSchema: files
      .filter((path) => isArchive(path) || basename(path) === SCHEMA_FILE)
      .find(matches(OUTWARD_REFERENCE)),
    readsClock: files.filter(mayHoldTemplates).some(matches(CLOCK_CALL)),
  };
}
