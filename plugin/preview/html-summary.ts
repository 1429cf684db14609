import { groupBy } from '../../generators/base/records.js';
import { counted } from '../../generators/base/text.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { PoolPlan } from '../../generators/policy/pool-plan.js';
import type { Callout, Preview } from '../../generators/preview/report.js';
import { badge, codeList, listOf, markup, prose, table } from '../reports/markup.js';
import type { Markup, Part, Row, Tone } from '../reports/markup.js';
import { poolHeadline, queueRows } from '../reports/pool-text.js';
import { toneOf, type Entry } from './html-outline.js';
import * as wording from './wording.js';

const CAUSES_IN_TABLE = 3;
const ITEMS_UNFOLDED = 5;
const COLUMNS = ['Graph', 'Verdict', 'Lowest serving', 'Peak GPUs', 'Because of'];

function link(id: string | false | undefined, text: Part): Part {
  return id ? markup`<a href="#${id}">${text}</a>` : text;
}

export function placeOf({ folder, group }: { folder: string; group?: string }): string {
  return group ? `${folder} (group ${group})` : folder;
}

/** Many of one kind must not push the other kinds off the screen. */
function alertBox(tone: Tone, title: string, items: readonly Part[]): Markup {
  const rest = items.slice(ITEMS_UNFOLDED);
  return markup`<div class="callout ${tone}"><h2>${title}</h2>${listOf(items.slice(0, ITEMS_UNFOLDED))}${
    rest.length > 0 && markup`<details><summary>and ${rest.length} more</summary>${listOf(rest)}</details>`
  }</div>`;
}

function errorBox({ errors, broken }: Preview, entries: readonly Entry[]): Part {
  const refused = entries.filter(({ graph }) => graph.refusal);
  const items = errors.map((error) => {
    const at = broken.findIndex((folder) => folder.errors.includes(error));
    const entry = refused.find(({ graph }) => error.endsWith(`${namespacedName(graph)}: ${graph.refusal}`));
    return link(at >= 0 ? `broken-${at}` : entry && `graph-${entry.number}`, markup`<code>${error}</code>`);
  });
  return (
    items.length > 0 &&
    markup`<div class="errors">${alertBox('red', 'The merge result cannot be rolled out', items)}</div>`
  );
}

/** All that a reviewer must not miss, each with a link to its details. */
export function alerts(preview: Preview, entries: readonly Entry[]): Part {
  const owners = new Map(entries.flatMap((entry) => entry.callouts.map((callout) => [callout, entry] as const)));
  function itemOf(callout: Callout): Markup {
    const { subject, folder = '', message, details } = callout;
    const [entry, at] = [owners.get(callout), preview.others.findIndex((other) => other.folder === folder)];
    const place = !subject.startsWith(folder) || subject === (entry && namespacedName(entry.graph));
    return markup`${link(entry ? `graph-${entry.number}` : at >= 0 && `others-${at}`, subject)} ${place && markup`in <code>${folder}</code> `}${prose(message)}${codeList(details)}`;
  }
  const boxes = [...groupBy(preview.callouts, ({ kind }) => kind)].map(([kind, callouts]) =>
    alertBox(
      callouts.map(toneOf).includes('red') ? 'red' : 'amber',
      wording.CALLOUT_TITLES[kind],
      callouts.map(itemOf),
    ),
  );
  return [errorBox(preview, entries), boxes];
}

function titleCell(id: string | false, name: string, place: string): Markup {
  return markup`${link(id, name)}<div class="soft">${place}</div>`;
}

function graphRow({ graph, number, tone, badges, hasSection }: Entry): Row {
  const more = graph.causes.length - CAUSES_IN_TABLE;
  const causes = graph.causes.slice(0, CAUSES_IN_TABLE).map(({ field }) => markup`<div><code>${field}</code></div>`);
  const cells = [
    titleCell(hasSection && `graph-${number}`, namespacedName(graph), placeOf(graph)),
    badges,
    wording.lowestServingOf(graph).map((text) => markup`<div>${text}</div>`),
    graph.peakGpus,
    [causes, more > 0 && markup`<span class="soft">and ${more} more</span>`],
  ];
  return { id: `row-${number}`, tone, cells };
}

/** A broken folder has a row even if none of its graphs is unknown. */
function brokenRows({ broken }: Preview): Row[] {
  return broken.flatMap(({ folder, errors, unknown }, at): Row[] => {
    const row = (name: string, place: string, verdict: string, cause: string): Row => ({
      tone: 'red',
      cells: [titleCell(`broken-${at}`, name, place), badge('red', verdict), '', '', cause],
    });
    return [
      {
        ...row(`Folder ${folder}`, '', 'Does not render', counted(errors.length, 'error')),
        id: `row-broken-${at}`,
      },
      ...unknown.map((graph) => row(namespacedName(graph), folder, 'Unknown', 'an error in its folder')),
    ];
  });
}

export function verdictTable(preview: Preview, entries: readonly Entry[]): Part {
  const others = preview.others.map(({ folder, diffs }, at): Row => {
    const verdict = badge('plain', `${counted(diffs.length, 'object')} changed`);
    return { id: `row-others-${at}`, cells: [titleCell(`others-${at}`, 'Other objects', folder), verdict, '', '', ''] };
  });
  const rows = [...brokenRows(preview), ...entries.map(graphRow), ...others];
  return rows.length > 0 && markup`<section>${table('verdicts stacked', COLUMNS, rows)}</section>`;
}

export function poolSection(pool: PoolPlan): Markup {
  const [titles = [], ...rows] = queueRows(pool);
  return markup`<section><h2>${poolHeadline(pool)}</h2>${table(
    'stacked',
    titles,
    rows.map((cells) => ({ cells })),
  )}</section>`;
}
