import { namespacedName } from '../../generators/kube/manifest.js';
import { isTouched, type GraphPreview, type ObjectDiff, type Preview } from '../../generators/preview/report.js';
import { changeText } from '../reports/change-text.js';
import { poolText } from '../reports/pool-text.js';
import { stepTable } from '../reports/step-table.js';
import { tableOf } from '../reports/table.js';
import * as wording from './wording.js';

export const CHART_LEGEND = '░ old + █ new replicas';

export function chartLines({ plan }: GraphPreview): string[] {
  return plan?.projection ? stepTable(plan, plan.projection) : [];
}

function diffLines(diffs: readonly ObjectDiff[]): string[] {
  return diffs.flatMap((diff) => ['', `  ${wording.diffTitle(diff)}`, ...diff.lines.map((line) => `  ${line}`)]);
}

function graphLines(graph: GraphPreview): string[] {
  return [
    '',
    `${namespacedName(graph)} in ${graph.folder}`,
    ...graph.causes.map((cause) => `  ${changeText(cause)}`),
    ...(graph.plan ? ['', ...chartLines(graph), `  ${CHART_LEGEND}`, ''] : []),
    ...wording.figuresOf(graph).map(([title, figure]) => `  ${title}: ${figure}`),
    ...graph.notes.map((note) => `  Note: ${note}`),
    ...diffLines(graph.diffs),
  ];
}

/** For a terminal, where errors and warnings are on stderr. */
export function previewText(preview: Preview): string {
  const { base, head, graphs, others, callouts } = preview;
  const lines = [
    `Merging ${wording.shortId(head)} into ${wording.shortId(base)}: ${wording.previewHeadline(preview)}`,
    ...tableOf(
      graphs.map((graph) => [
        namespacedName(graph),
        wording.verdictTitle(graph).toLowerCase(),
        wording.generationsOf(graph),
      ]),
    ),
    ...callouts.flatMap(({ kind, subject, message, details }) => [
      '',
      `! ${wording.CALLOUT_TITLES[kind]}: ${subject} ${message}`,
      ...details.map((detail) => `    ${detail}`),
    ]),
    ...preview.pools.flatMap((pool) => ['', ...poolText(pool).split('\n')]),
    ...graphs.filter(isTouched).flatMap(graphLines),
    ...others.flatMap(({ folder, diffs }) => ['', `Other objects in ${folder}`, ...diffLines(diffs)]),
  ];
  return `${lines.map(wording.visible).join('\n')}\n`;
}
