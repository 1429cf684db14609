import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { InputError, within, type Diagnostics, type SourceLocation } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { filterKeys, type Fields } from '../../generators/base/records.js';
import type { HelmConfig } from '../../generators/config/helm-config.js';
import { confine, displayPath, TOO_LARGE, type FileScope } from '../system/files.js';
import { checksumSteadier } from './chart-version.js';
import type { SourceText } from './collector.js';
import { checkHelmInputs, VALUES_FILE, type HelmInputs } from './helm-inputs.js';

export interface Release extends HelmConfig {
  readonly namespace: string;
  /** Of the `helm` key. */
  readonly place: SourceLocation;
}

export interface BuiltChart {
  /** One for each template that gave any output. */
  readonly texts: readonly SourceText[];
  readonly values: readonly Fields[];
  /** The texts that it would give with these values on top. */
  textsWith(values: Fields): SourceText[];
  withSteadyChecksums(text: string): string;
}

/** Helm's own default moves with its releases. A change here can restart users' workers. */
const KUBE_VERSION = '1.36.0';
const TIME_LIMIT_SECONDS = 60;
/** They are 26 hours apart, so they never agree on the date. */
const TIME_ZONES = ['Etc/GMT+12', 'Etc/GMT-14'] as const;

const START_FAULTS: Record<string, string> = {
  ENOENT: 'this folder uses a chart, and the helm program is not on PATH: install it',
  ENOBUFS: TOO_LARGE,
  ETIMEDOUT: `helm template did not end in ${TIME_LIMIT_SECONDS} s: look for a loop in the templates`,
};

const TEMPLATE_HEADING = /^---\n# Source: [^/\n]+\/(.+)\n/m;
/** Helm starts a template's path with the chart's name, which need not be its folder's. */
const TEMPLATE_IN_FAULT = /(?<=^|[\s("])[\w.-]+\/((?:charts\/[\w.-]+\/)*templates\/[^\s:")]+)(?::(\d+))?/;

function argumentsFor({ release, namespace }: Release, inputs: HelmInputs): string[] {
  return [
    ...['template', release, inputs.chart, `--namespace=${namespace}`, `--kube-version=${KUBE_VERSION}`],
    ...['--include-crds', '--skip-tests', ...(inputs.outwardSchema ? ['--skip-schema-validation'] : [])],
    // Helm reads this flag as a line of CSV.
    ...inputs.valuesFiles.map((path) => `--values="${path.replaceAll('"', '""')}"`),
  ];
}

function failureOf(stderr: string, chart: string): InputError {
  const reason = stderr
    .replace(/^[^]*?^Error: /m, '')
    .replace(/Use --debug flag.*/, '')
    .replace(/\s+/g, ' ')
    .trim();
  const [, template = '', line] = TEMPLATE_IN_FAULT.exec(reason) ?? [];
  const advice = reason.includes('helm dependency') ? '. Commit the charts/ folder, since nothing is fetched' : '';
  return new InputError({
    origin: { file: join(chart, template), lineOf: () => (line === undefined ? undefined : Number(line)) },
    message: `helm template failed: ${reason}${advice}`,
  });
}

/** By its path in the chart, each template's output. `chart` is the name that faults show. */
function runHelm(args: readonly string[], chart: string, timeZone: string, input?: string): Map<string, string> {
  const inherited = filterKeys(process.env, (name) => !name.startsWith('HELM_'));
  const { error, status, stdout, stderr } = spawnSync('helm', args, {
    encoding: 'utf8',
    env: { ...inherited, HELM_NO_PLUGINS: '1', KUBECONFIG: devNull, TZ: timeZone },
    maxBuffer: LIMITS.inputBytes,
    input,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    timeout: TIME_LIMIT_SECONDS * 1000,
    killSignal: 'SIGKILL',
  });
  if (error) {
    const message = START_FAULTS[(error as NodeJS.ErrnoException).code ?? ''] ?? error.message;
    throw new InputError({ origin: { file: chart }, message });
  }
  if (status !== 0) throw failureOf(stderr, chart);
  const outputs = new Map<string, string>();
  const [, ...parts] = stdout.split(TEMPLATE_HEADING);
  for (let at = 0; at < parts.length; at += 2) {
    const [template = '', text = ''] = parts.slice(at, at + 2);
    outputs.set(template, outputs.has(template) ? `${outputs.get(template)}---\n${text}` : text);
  }
  return outputs;
}

function checkSame(first: Map<string, string>, second: Map<string, string>, chart: string): void {
  const faults = [...new Set([...first.keys(), ...second.keys()])].flatMap((template) => {
    if (first.get(template) === second.get(template)) return [];
    const [lines = [], others = []] = [first, second].map((outputs) => outputs.get(template)?.split('\n'));
    // The key alone, since the value may be a Secret's.
    const key = /^[\s-]*([\w./-]+):/.exec(lines.find((line, at) => line !== others[at]) ?? '')?.[1];
    const message =
      `renders differently each time${key ? `, first at "${key}"` : ''}, so every sync would change it, and could restart ` +
      'workers: replace functions such as now, randAlphaNum, uuidv4 and genCA with values';
    return [{ origin: { file: join(chart, template) }, message }];
  });
  if (faults.length > 0) throw new InputError(faults);
}

function textsOf(outputs: Map<string, string>, chart: string): SourceText[] {
  const withSteadyChecksums = checksumSteadier(outputs);
  return [...outputs].map(([template, text]) => ({
    file: `${join(chart, template)} (as rendered)`,
    text: withSteadyChecksums(text),
  }));
}

function waitForNextSecond(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000 - (Date.now() % 1000));
}

/** The output of the real `helm template`. */
export function buildChart(folder: string, release: Release, scope: FileScope, diagnostics: Diagnostics): BuiltChart {
  const inputs = checkHelmInputs(folder, release, release.place, scope);
  const chart = displayPath(inputs.chart, scope);
  if (inputs.outwardSchema) {
    const message = 'has a schema that may refer to a URL or another file, so the values are not checked against any';
    diagnostics.warn({ origin: { file: displayPath(inputs.outwardSchema, scope) }, message });
  }
  const beside = confine(join(folder, VALUES_FILE), scope);
  if (existsSync(beside) && ![join(inputs.chart, VALUES_FILE), ...inputs.valuesFiles].includes(beside)) {
    diagnostics.warn({
      ...within(release.place, 'values'),
      message: `does not list ${VALUES_FILE}: add it, or delete it`,
    });
  }
  const args = argumentsFor(release, inputs);
  const outputs = runHelm(args, chart, TIME_ZONES[0]);
  if (inputs.readsClock) waitForNextSecond();
  checkSame(outputs, runHelm(args, chart, TIME_ZONES[1]), chart);
  return {
    texts: textsOf(outputs, chart),
    values: inputs.values,
    withSteadyChecksums: (text) => checksumSteadier(outputs)(text),
    textsWith: (values) =>
      textsOf(runHelm([...args, '--values=-'], chart, TIME_ZONES[0], JSON.stringify(values)), chart),
  };
}
