import { counted, shortId } from '../../generators/base/text.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { BrokenFolder, Callout, GraphPreview, ObjectDiff, Preview } from '../../generators/preview/report.js';
import { causeBox, diffBlock } from '../reports/change-markup.js';
import { badge, codeList, figureList, Markup, markup, prose, type Part, type Tone } from '../reports/markup.js';
import { momentsOf } from '../reports/moments.js';
import { stepCharts } from '../reports/step-chart.js';
import { stepRows } from '../reports/step-rows.js';
import { entriesOf, toneOf, type Entry } from './html-outline.js';
import { STYLE } from './html-style.js';
import { alerts, placeOf, poolSection, verdictTable } from './html-summary.js';
import * as wording from './wording.js';

const LONGEST_OPEN_DIFF = 80;

/** A link to it moves the keyboard's focus there, and its first stop is the way back. */
function section(id: string, rowId: string, tone: Tone | undefined, title: Part, body: Part): Markup {
  return markup`<section id="${id}" tabindex="-1"${tone && markup` class="${tone}"`}><a class="back" href="#${rowId}">Back to the table</a><h2>${title}</h2>${body}</section>\n`;
}

function box(tone: Tone, title: string, body: Part): Markup {
  return markup`<div class="callout ${tone}"><b>${title}:</b> ${body}</div>`;
}

function calloutBox(callout: Callout): Markup {
  const { kind, subject, message, details } = callout;
  return box(toneOf(callout), wording.CALLOUT_TITLES[kind], [
    markup`<code>${subject}</code> `,
    prose(message),
    codeList(details),
  ]);
}

function diffBox(diff: ObjectDiff): Markup {
  const { lines, change } = diff;
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return markup`<details class="diff"${change === 'changed' && lines.length <= LONGEST_OPEN_DIFF && ' open'}>
<summary><span class="count"><span class="plus">+${count('+')}</span> <span class="minus">−${count('-')}</span></span><code>${wording.diffTitle(diff)}</code></summary>
${diffBlock(lines)}</details>`;
}

function diffBoxes(diffs: readonly ObjectDiff[]): Part {
  return diffs.length > 0 && markup`<h3>Rendered diff</h3>${diffs.map(diffBox)}`;
}

function autoscalingFigures({ autoscaling }: GraphPreview): [string, string][] {
  if (!autoscaling) return [];
  return [
    ["Autoscaler's range", `${autoscaling.min} to ${autoscaling.max}`],
    ['Peak GPUs at its most', String(autoscaling.gpus)],
  ];
}

function graphSection({ graph, number, callouts, tone, badges }: Entry): Markup {
  const { causes, plan, notes, diffs, refusal, provisional } = graph;
  const moments = plan ? momentsOf(plan) : [];
  const generations = wording.generationsOf(graph);
  const calledOut = new Set(callouts.flatMap(({ details }) => details));
  return section(
    `graph-${number}`,
    `row-${number}`,
    tone,
    [namespacedName(graph), ' ', badges],
    [
      markup`<p class="soft">In ${placeOf(graph)}${generations && markup`, generation <code>${generations}</code>`}</p>`,
      provisional && box('amber', 'Provisional', wording.PROVISIONAL),
      refusal && box('red', wording.REFUSED, prose(refusal)),
      callouts.map(calloutBox),
      causes.length > 0 && markup`<h3>Because of</h3>${causes.map(causeBox)}`,
      figureList([...wording.figuresOf(graph), ...autoscalingFigures(graph)]),
      plan && markup`<h3>Steps</h3>${stepCharts(plan, moments)}${stepRows(moments)}`,
      notes.map((note) => !calledOut.has(note) && markup`<p class="note">${prose(note)}</p>`),
      diffBoxes(diffs),
    ],
  );
}

function brokenSection({ folder, errors, unknown }: BrokenFolder, at: number): Markup {
  return section(
    `broken-${at}`,
    `row-broken-${at}`,
    'red',
    [folder, ' ', badge('red', 'Does not render')],
    [
      codeList(errors),
      markup`<p>Until this is mended, nothing in this folder syncs.</p>`,
      unknown.length > 0 && markup`<p>Nothing can be told of these graphs, so they may have downtime too:</p>`,
      codeList(unknown.map(namespacedName)),
    ],
  );
}

/** One page that loads nothing and runs nothing. */
export function previewHtml(preview: Preview): string {
  const { base, head, others, broken, pools, warnings } = preview;
  const entries = entriesOf(preview);
  const details = [
    ...broken.map(brokenSection),
    ...entries.filter(({ hasSection }) => hasSection).map(graphSection),
    ...others.map(({ folder, diffs }, at) =>
      section(`others-${at}`, `row-others-${at}`, undefined, `Other objects in ${folder}`, diffBoxes(diffs)),
    ),
  ];
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Wavegate: ${wording.previewHeadline(preview)}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body><main>
<header>${details.length > 0 && markup`<a class="back" href="#details">Skip to the details</a>`}<p class="product">Wavegate preview</p><h1>${wording.previewHeadline(preview)}</h1>
<p class="soft">Merging <code>${shortId(head)}</code> into <code>${shortId(base)}</code>. Steps are projected for pods that all become ready.</p></header>
${alerts(preview, entries)}
${verdictTable(preview, entries)}
${pools.map(poolSection)}
<div id="details" tabindex="-1">${details}</div>
${warnings.length > 0 && markup`<section><h2>${counted(warnings.length, 'new warning')}</h2>${codeList(warnings)}</section>`}
</main></body>
</html>
`.source;
}
