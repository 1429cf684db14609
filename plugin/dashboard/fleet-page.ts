import { clipped, counted } from '../../generators/base/text.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { PoolStatus } from '../../generators/rollout/fleet-pools.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { byUrgency, generationsText, needsPerson } from '../reports/fleet-table.js';
import { badge, markup, table, type Markup, type Part, type Row } from '../reports/markup.js';
import { poolBar, REPLICA_LEGEND, smallBar } from './bars.js';
import { gpusHeld, type Snapshot } from './board.js';
import { isShown, linkOf, matching, type Filter } from './filter.js';
import { firstFew, type Page } from './layout.js';
import { commandBox, linkTo, sentence, servingText, stateBadge, TONES, waitedFor } from './parts.js';

/** These bound the page's size, whatever the fleet's. */
const MOST = { rows: 100, pools: 24, queued: 5, characters: 400 };
const COLUMNS = ['Graph', 'State', 'Serving', 'GPUs', 'Why'];
const VIEWS = [
  [undefined, 'All'],
  ['attention', 'Needs a person'],
  ['rolling', 'Rolling'],
  ['done', 'Done'],
] as const;

function headlineOf({ graphs, errors, stale }: Snapshot): string {
  const count = (show: Filter['show']): number => graphs.filter((status) => isShown(status, show)).length;
  const [needy, rolling] = [count('attention'), count('rolling')];
  const parts = [
    errors.length > 0 && counted(errors.length, 'error'),
    needy > 0 && `${needy} ${needy === 1 ? 'graph needs' : 'graphs need'} a person`,
    rolling > 0 && `${rolling} rolling`,
  ].filter(Boolean);
  if (parts.length > 0) return parts.join(', ');
  if (graphs.length === 0) return stale.length > 0 ? 'Nothing has been read yet' : 'There is no graph';
  return stale.length > 0 ? 'Every graph was done when last read' : 'Every graph is done';
}

function servingCell({ roles }: GraphStatus): Part {
  if (roles.length === 0) return '';
  const low = roles.filter(({ serving, floor }) => serving < floor);
  return [servingText(roles), smallBar(roles), low.length > 0 && badge('red', 'below floor')];
}

function whyCell(status: GraphStatus, now: number): Part {
  const { reason, message, details, next } = status;
  return [
    reason && markup`<div><b>${reason}</b> <span class="soft">${waitedFor(status, now)}</span></div>`,
    markup`<div${!reason && markup` class="soft"`}>${sentence(message, MOST.characters)}</div>`,
    details[0] && markup`<div class="soft">${sentence(details[0], MOST.characters)}</div>`,
    needsPerson(status) && commandBox(next),
  ];
}

function graphRow(status: GraphStatus, snapshot: Snapshot): Row {
  const { group, path, state } = status;
  const place = group
    ? markup`Group <a href="${linkOf({ group })}">${group}</a>${path !== namespacedName(status) && ` · ${path}`}`
    : path;
  const cells = [
    markup`<a href="${linkTo(status)}">${namespacedName(status)}</a><div class="soft">${place}</div><div class="soft">${clipped(generationsText(status), MOST.characters)}</div>`,
    stateBadge(status),
    servingCell(status),
    gpusHeld(status, snapshot.locate(status)),
    whyCell(status, snapshot.now),
  ];
  return { id: linkTo(status), tone: needsPerson(status) ? TONES[state] : undefined, cells };
}

function graphTable(id: string, title: string, graphs: readonly GraphStatus[], snapshot: Snapshot): Part {
  const rows = graphs.map((status) => graphRow(status, snapshot));
  return (
    rows.length > 0 && markup`<section id="${id}"><h2>${title}</h2>${table('fleet stacked', COLUMNS, rows)}</section>`
  );
}

function poolCard(pool: PoolStatus, graphs: readonly GraphStatus[]): Markup {
  const { group, gpus, held, reserved, queue } = pool;
  const waiting = queue.slice(0, MOST.queued).map((name, at) => {
    const status = graphs.find((each) => each.group === group && namespacedName(each) === name);
    return [at > 0 && ', ', status ? markup`<a href="${linkTo(status)}">${name}</a>` : name];
  });
  const more =
    queue.length > MOST.queued &&
    markup` and <a href="${linkOf({ group, q: 'WaitingForGpus' })}">${queue.length - MOST.queued} more</a>`;
  return markup`<section id="pool/${encodeURIComponent(group)}"><h2>Pool <a href="${linkOf({ group })}">${group}</a></h2>
<p><b>${held} of ${gpus} GPUs held</b>, ${Math.max(0, reserved - held)} more reserved, ${Math.max(0, gpus - Math.max(held, reserved))} free ${held > gpus && badge('red', 'over its size')}</p>${poolBar(pool)}
<p>${queue.length > 0 ? ['Queue: ', waiting, more] : markup`<span class="soft">Nothing is queued.</span>`}</p></section>`;
}

function poolCards({ pools, graphs }: Snapshot, found: readonly GraphStatus[]): Part {
  const groups = new Set(found.map(({ group }) => group));
  const own = pools.filter(({ group }) => groups.has(group)).sort((a, b) => b.queue.length - a.queue.length);
  return markup`<div id="pools">${own.slice(0, MOST.pools).map((pool) => poolCard(pool, graphs))}${
    own.length > MOST.pools && markup`<p>${own.length - MOST.pools} more pools: filter by a group to see its own.</p>`
  }</div>`;
}

function filterBar(filter: Filter, found: readonly GraphStatus[]): Markup {
  const { q, group, show } = filter;
  const views = VIEWS.map(([view, title]) => {
    const { length } = found.filter((status) => isShown(status, view));
    return markup`<a href="${linkOf({ q, group, show: view })}"${view === show && markup` aria-current="page"`}>${title} <b>${length}</b></a>`;
  });
  const kept = Object.entries({ group, show }).map(
    ([name, value]) => value && markup`<input type="hidden" name="${name}" value="${value}">`,
  );
  return markup`<div id="filters"><form role="search" action="/"><input id="filter" type="search" name="q" value="${q}" aria-label="Filter the graphs" placeholder="Filter by name, folder, reason or image" autocomplete="off" spellcheck="false" maxlength="500">${kept}</form>
<nav aria-label="Views">${views}${group && markup`<a href="${linkOf({ q, show })}">Leave group ${group}</a>`}</nav></div>`;
}

function pager(filter: Filter, page: number, pages: number): Part {
  const step = (to: number, text: string): Part =>
    to >= 1 && to <= pages && markup`<a href="${linkOf({ ...filter, page: to })}">${text}</a>`;
  return (
    pages > 1 &&
    markup`<nav id="pages" aria-label="Pages">${step(page - 1, 'Previous')}<span>Page ${page} of ${pages}</span>${step(page + 1, 'Next')}</nav>`
  );
}

export function fleetPage(snapshot: Snapshot, filter: Filter): Page {
  const { graphs, errors } = snapshot;
  const found = matching(graphs, filter);
  const listed = byUrgency(found.filter((status) => isShown(status, filter.show)));
  const pages = Math.ceil(listed.length / MOST.rows);
  const page = Math.min(filter.page ?? 1, pages);
  const shown = listed.slice((page - 1) * MOST.rows, page * MOST.rows);
  const title = headlineOf(snapshot);
  const body = [
    markup`<h1 id="headline">${title}</h1>`,
    errors.length > 0 &&
      markup`<div id="errors" class="callout red"><b>Until these are mended, their folders take no step and may be missing here.</b>${firstFew(errors)}</div>`,
    filterBar(filter, found),
    graphTable('attention', 'Needs a person', shown.filter(needsPerson), snapshot),
    poolCards(snapshot, found),
    graphTable(
      'others',
      'On their way, or done',
      shown.filter((status) => !needsPerson(status)),
      snapshot,
    ),
    shown.length > 0
      ? REPLICA_LEGEND
      : graphs.length > 0 && markup`<p id="none">No graph matches. <a href="/">Show all</a></p>`,
    pager(filter, page, pages),
  ];
  return { title, body };
}
