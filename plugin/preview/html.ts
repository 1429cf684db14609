import { diffWordsWithSpace } from 'diff';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { FieldChange } from '../../generators/plan/changes.js';
import {
  isTouched,
  type Callout,
  type GraphPreview,
  type ObjectDiff,
  type Preview,
} from '../../generators/preview/report.js';
import { changeText } from '../reports/change-text.js';
import { chartsOf } from './html-chart.js';
import { STYLE } from './html-style.js';
import { Markup, markup } from './html-text.js';
import * as wording from './wording.js';

const CAUSES_IN_TABLE = 3;
const LONGEST_OPEN_DIFF = 80;
const TAG_BY_SIGN: Record<string, string> = { '+': 'ins', '-': 'del', '@': 'i' };

function badge(graph: GraphPreview): Markup {
  return markup`<span class="verdict ${graph.verdict}">${wording.verdictTitle(graph)}</span>`;
}

/** Our own sentences quote commands in backticks. */
function prose(text: string): (Markup | string)[] {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? markup`<code>${part}</code>` : part));
}

function codeList(texts: readonly string[]): Markup | false {
  return texts.length > 0 && markup`<ul>${texts.map((text) => markup`<li><code>${text}</code></li>`)}</ul>`;
}

function verdictRow(graph: GraphPreview, at: number): Markup {
  const more = graph.causes.length - CAUSES_IN_TABLE;
  const causes = graph.causes.slice(0, CAUSES_IN_TABLE).map(({ field }) => markup`<div><code>${field}</code></div>`);
  return markup`<tr>
<td>${isTouched(graph) ? markup`<a href="#graph-${at}">${namespacedName(graph)}</a>` : namespacedName(graph)}</td>
<td>${badge(graph)}</td>
<td>${causes}${more > 0 && markup`<span class="soft">and ${more} more</span>`}</td>
<td>${wording.lowestServingOf(graph).map((text) => markup`<div>${text}</div>`)}</td>
<td class="number">${graph.plan?.projection?.peakGpus}</td></tr>`;
}

function verdictTable(graphs: readonly GraphPreview[]): Markup {
  return markup`<section class="verdicts"><table>
<thead><tr><th>Graph</th><th>Verdict</th><th>Because of</th><th>Lowest serving</th><th class="number">Peak GPUs</th></tr></thead>
<tbody>${graphs.map(verdictRow)}</tbody></table></section>`;
}

function calloutBox({ kind, subject, message, details }: Callout): Markup {
  return markup`<div class="callout ${kind}"><b>${wording.CALLOUT_TITLES[kind]}:</b> <span><code>${subject}</code> ${prose(message)}</span>${codeList(details)}</div>`;
}

function diffBox(diff: ObjectDiff): Markup {
  const { lines, change } = diff;
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  const rows = lines.map((line) => {
    const tag = TAG_BY_SIGN[line.charAt(0)] ?? 'span';
    return markup`<${tag}>${line}</${tag}>`;
  });
  return markup`<details${change === 'changed' && lines.length <= LONGEST_OPEN_DIFF && ' open'}>
<summary><span class="count"><span class="plus">+${count('+')}</span> <span class="minus">−${count('-')}</span></span><code>${wording.diffTitle(diff)}</code></summary>
<pre>${rows}</pre></details>`;
}

function diffBoxes(diffs: readonly ObjectDiff[]): Markup | false {
  return diffs.length > 0 && markup`<h3>Rendered diff</h3>${diffs.map(diffBox)}`;
}

function graphSection(graph: GraphPreview, at: number): Markup | false {
  const { folder, causes, plan, notes, diffs } = graph;
  const figures = wording
    .figuresOf(graph)
    .map(([title, figure]) => markup`<div><dt>${title}</dt><dd>${figure}</dd></div>`);
  return (
    isTouched(graph) &&
    markup`<section id="graph-${at}"><h2>${namespacedName(graph)} ${badge(graph)}</h2>
<p class="soft">In <code>${folder}</code>${wording.generationsOf(graph) && markup`, generation <code>${wording.generationsOf(graph)}</code>`}</p>
${causes.length > 0 && markup`<h3>Because of</h3>${causes.map(causeBox)}`}
${plan && markup`<dl>${figures}</dl><h3>Steps</h3>${chartsOf(graph)}`}
${notes.map((note) => markup`<p class="note">${prose(note)}</p>`)}
${diffBoxes(diffs)}</section>`
  );
}

/** One page that loads nothing and runs nothing. */
export function previewHtml(preview: Preview): string {
  const { base, head, graphs, others, callouts, errors, warnings } = preview;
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
<header><p class="product">Wavegate preview</p><h1>${wording.previewHeadline(preview)}</h1>
<p class="soft">Merging <code>${wording.shortId(head)}</code> into <code>${wording.shortId(base)}</code>. Steps are projected for pods that all become ready.</p></header>
${graphs.length > 0 && verdictTable(graphs)}
${errors.length > 0 && markup`<div class="callout errors"><b>The merge result cannot be rolled out:</b>${codeList(errors)}</div>`}
${callouts.map(calloutBox)}
${graphs.map(graphSection)}
${others.map(({ folder, diffs }) => markup`<section><h2>Other objects</h2><p class="soft">In <code>${folder}</code></p>${diffBoxes(diffs)}</section>`)}
${warnings.length > 0 && markup`<section><h2>${wording.counted(warnings.length, 'new warning')}</h2>${codeList(warnings)}</section>`}
</main></body>
</html>
`.source;
}

/** A longer value is shown as an excerpt. The rendered diff has all of it. */
const LONGEST_VALUE = 400;

/** A field with its old and new value, in which the words that differ are marked. */
export function causeBox(cause: FieldChange): Markup {
  const [before = '(absent)', after = '(absent)'] = [cause.before, cause.after].map((value) => JSON.stringify(value));
  if (Math.max(before.length, after.length) > LONGEST_VALUE) {
    return markup`<p class="cause"><code>${changeText(cause)}</code></p>`;
  }
  const words = diffWordsWithSpace(before, after);
  const old = words.map(({ value, added, removed }) => !added && (removed ? markup`<del>${value}</del>` : value));
  const fresh = words.map(({ value, added, removed }) => !removed && (added ? markup`<ins>${value}</ins>` : value));
  return markup`<div class="cause"><code>${cause.field}</code><div><code>− ${old}</code></div><div><code>+ ${fresh}</code></div></div>`;
}
