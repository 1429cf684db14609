import { existsSync, readdirSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { CONFIG_FILE } from '../../generators/config/config.js';
import { HelmConfig, ReleaseName } from '../../generators/config/helm-config.js';
import { GRAPH_KIND } from '../../generators/kube/manifest.js';
import { displayPath, type FileScope } from '../system/files.js';
import { CHART_FILE, chartFiles, isArchive, mayHoldTemplates, searchableText, VALUES_FILE } from './helm-inputs.js';

/** The charts at or below `folder`. Symlinks, dot-folders and the charts themselves are not entered. */
function chartsIn(folder: string): string[] {
  if (existsSync(join(folder, CHART_FILE))) return [folder];
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? chartsIn(path) : entry.isFile() && isArchive(path) ? [path] : [];
    });
}

function graphChartsIn(folder: string, scope: FileScope): string[] {
  const hasGraph = (chart: string): boolean =>
    chartFiles(chart, scope).some((path) => mayHoldTemplates(path) && searchableText(path, scope).includes(GRAPH_KIND));
  return chartsIn(folder).filter((chart) => new Diagnostics().attempt(() => hasGraph(chart)));
}

/** The `helm` key for a folder that holds a chart of a graph, or that holds values for one under `top`. */
export function findChart(folder: string, top: string, scope: FileScope): HelmConfig | undefined {
  const hasValues = existsSync(join(folder, VALUES_FILE));
  const inside = graphChartsIn(folder, scope);
  const charts = inside.length === 0 && hasValues ? graphChartsIn(top, scope) : inside;
  const [chart, ...others] = charts.map((path) => relative(folder, path).replaceAll(sep, '/') || '.').sort();
  if (chart === undefined) return undefined;
  if (others.length > 0) {
    throw new InputError({
      origin: { file: displayPath(folder, scope) },
      message: `could use any of the charts ${[chart, ...others].join(', ')}: name one in ${CONFIG_FILE}, as in "helm: {chart: ${chart}${hasValues ? `, values: [${VALUES_FILE}]` : ''}}"`,
    });
  }
  const release = ReleaseName.safeParse(basename(folder).toLowerCase().replaceAll('_', '-')).data;
  return HelmConfig.parse({ chart, values: hasValues && chart !== '.' ? [VALUES_FILE] : [], release });
}
