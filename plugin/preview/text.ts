import { shortId } from '../../generators/base/text.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { isTouched, type GraphPreview, type ObjectDiff, type Preview } from '../../generators/preview/report.js';
import { changeLines } from '../reports/change-lines.js';
import { poolText } from '../reports/pool-text.js';
import { keptAndNewCounts, stepTable } from '../reports/step-table.js';
import { tableOf } from '../reports/table.js';
import * as wording from './wording.js';

export const CHART_LEGEND = '░ old + █ new replicas';

export function chartLines({ plan }: GraphPreview): string[] {
  return plan?.projection ? stepTable(plan, plan.projection, keptAndNewCounts) : [];
}

function diffLines(diffs: readonly ObjectDiff[]): string[] {
  return diffs.flatMap((diff) => ['', `  ${wording.diffTitle(diff)}`, ...diff.lines.map((line) => `  ${line}`)]);
}

function graphLines(graph: GraphPreview): string[] {
  return [
    '',
    `${namespacedName(graph)} in ${graph.folder}${graph.group ? ` (group ${graph.group})` : ''}`,
    ...(graph.provisional ? [`  ${wording.PROVISIONAL}`] : []),
    ...graph.causes.flatMap(changeLines).map((line) => `  ${line}`),
    ...(graph.plan ? ['', ...chartLines(graph), `  ${CHART_LEGEND}`, ''] : []),
    ...wording.figuresOf(graph).map(([title, figure]) => `  ${title}: ${figure}`),
    ...graph.notes.map((note) => `  Note: ${note}`),
    ...diffLines(graph.diffs),
  ];
}

/** For a terminal, where errors and warnings are on stderr. */
export function previewText(preview: Preview): string {
  const { base, head, graphs, others, callouts } = preview;
  const shared = wording.sharedNames(preview);
  const titled = (name: string, folder?: string): string => (shared.has(name) ? `${name} in ${folder}` : name);
  const lines = [
    `Merging ${shortId(head)} into ${shortId(base)}: ${wording.previewHeadline(preview)}`,
    ...tableOf([
      ...wording.unknownGraphs(preview).map((graph) => [titled(namespacedName(graph), graph.folder), 'unknown']),
      ...graphs.map((graph) => [
        titled(namespacedName(graph), graph.folder),
        wording.verdictTitle(graph).toLowerCase(),
        wording.generationsOf(graph),
        wording.flagsOf(graph, preview).join(', ').toLowerCase(),
      ]),
    ]),
    ...callouts.flatMap(({ kind, subject, folder, message, details }) => [
      '',
      `! ${wording.CALLOUT_TITLES[kind]}: ${titled(subject, folder)} ${message}`,
      ...details.map((detail) => `    ${detail}`),
    ]),
    ...preview.pools.flatMap((pool) => ['', ...poolText(pool).split('\n')]),
    ...graphs.filter(isTouched).flatMap(graphLines),
    ...others.flatMap(({ folder, diffs }) => ['', `Other objects in ${folder}`, ...diffLines(diffs)]),
  ];
  return `${lines.map(wording.visible).join('\n')}\n`;
}
