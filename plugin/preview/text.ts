import { namespacedName } from '../../generators/kube/object-name.js';
import { isTouched, type GraphPreview, type ObjectDiff, type Preview } from '../../generators/preview/report.js';
import { changeText } from '../reports/change-text.js';
import { stepTable } from '../reports/step-table.js';
import { tableOf } from '../reports/table.js';
import {
  CALLOUT_TITLES,
  diffTitle,
  figuresOf,
  generationsOf,
  previewHeadline,
  shortId,
  verdictTitle,
  visible,
} from './wording.js';

export const CHART_LEGEND = '░ old + █ new replicas';

export function chartLines({ plan }: GraphPreview): string[] {
  return plan?.projection ? stepTable(plan, plan.projection) : [];
}

function diffLines(diffs: readonly ObjectDiff[]): string[] {
  return diffs.flatMap((diff) => ['', `  ${diffTitle(diff)}`, ...diff.lines.map((line) => `  ${line}`)]);
}

function graphLines(graph: GraphPreview): string[] {
  return [
    '',
    `${namespacedName(graph)} in ${graph.folder}`,
    ...graph.causes.map((cause) => `  ${changeText(cause)}`),
    ...(graph.plan ? ['', ...chartLines(graph), `  ${CHART_LEGEND}`, ''] : []),
    ...figuresOf(graph).map(([title, figure]) => `  ${title}: ${figure}`),
    ...graph.notes.map((note) => `  Note: ${note}`),
    ...diffLines(graph.diffs),
  ];
}

/** For a terminal, where errors and warnings are on stderr. */
export function previewText(preview: Preview): string {
  const { base, head, graphs, others, callouts } = preview;
  const lines = [
    `Merging ${shortId(head)} into ${shortId(base)}: ${previewHeadline(preview)}`,
    ...tableOf(graphs.map((graph) => [namespacedName(graph), verdictTitle(graph).toLowerCase(), generationsOf(graph)])),
    ...callouts.flatMap(({ kind, subject, message, details }) => [
      '',
      `! ${CALLOUT_TITLES[kind]}: ${subject} ${message}`,
      ...details.map((detail) => `    ${detail}`),
    ]),
    ...graphs.filter(isTouched).flatMap(graphLines),
    ...others.flatMap(({ folder, diffs }) => ['', `Other objects in ${folder}`, ...diffLines(diffs)]),
  ];
  return `${lines.map(visible).join('\n')}\n`;
}
