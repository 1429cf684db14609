import { namespacedName } from '../../generators/kube/manifest.js';
import type { RolloutPlan } from '../../generators/plan/plan-graph.js';
import type { RoleProgress } from '../../generators/planner/progress.js';
import { figureText, type CheckResult } from '../../generators/policy/checks.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { causeBox } from '../reports/change-markup.js';
import { generationsText } from '../reports/fleet-table.js';
import { badge, figureList, listOf, markup, table, type Markup, type Part, type Row } from '../reports/markup.js';
import { momentsOf } from '../reports/moments.js';
import { durationOf } from '../reports/status-text.js';
import { stepCharts } from '../reports/step-chart.js';
import { stepRows } from '../reports/step-rows.js';
import { REPLICA_LEGEND, roleBar } from './bars.js';
import { gpusHeld, hidden, type Snapshot } from './board.js';
import { linkOf } from './filter.js';
import { Chronicle } from './history-parts.js';
import type { Page } from './layout.js';
import { outlookOf } from './outlook.js';
import { commandBox, sentence, servingText, stateBadge, TONES, waitedFor } from './parts.js';
import type { Past } from './past.js';

const MOST_STEPS_AHEAD = 200;
const VERDICTS = { pass: badge('green', 'passes'), fail: badge('red', 'fails'), none: badge('plain', 'no verdict') };

function section(id: string, title: string, ...body: Part[]): Part {
  return body.some(Boolean) && markup`<section id="${id}"><h2>${title}</h2>${body}</section>`;
}

function stateBox(status: GraphStatus, now: number, hide: (text: string) => string): Markup {
  const { state, reason, message, details, next } = status;
  return markup`<div id="state" class="callout ${TONES[state]}">${[
    reason && markup`<b>${reason}</b> ${waitedFor(status, now)}`,
    markup`<p>${sentence(hide(message))}</p>`,
    listOf(details.map((detail) => sentence(hide(detail)))),
    next && [markup`<p class="soft">Next command</p>`, commandBox(next)],
  ]}</div>`;
}

function roleFigure(progress: RoleProgress, { images, autoscaling }: GraphStatus): Markup {
  const { role, serving, floor, generations } = progress;
  const scale = autoscaling?.roles.find((each) => each.role === role);
  const rows = generations.map(({ id, target, asked, ready, serving: own, terminating }): Row => {
    const age = generations.length === 1 && target ? '' : target ? 'new ' : 'old ';
    return { cells: [markup`${age}<b>${images?.[id]}</b> <code>${id}</code>`, asked, ready, own, terminating] };
  });
  const range = scale && `. The autoscaler's count, from ${scale.min} to ${scale.max}`;
  return markup`<figure><figcaption><b>${role}</b> serving ${servingText([progress])}${range} ${serving < floor && badge('red', 'below floor')}</figcaption>
${roleBar(progress)}${table('replicas stacked', ['Generation', 'Asked', 'Ready', 'Serving', 'Stopping'], rows)}</figure>`;
}

function checkRow(result: CheckResult): Row {
  const { name, role, requests, limit, verdict, lacks } = result;
  const side = (value?: number, count?: number): Markup =>
    markup`${figureText(result, value)} ${count !== undefined && markup`<div class="soft">${count} requests</div>`}`;
  const cells = [
    role ? `${name} of ${role}` : name,
    side(result.old, requests?.old),
    side(result.new, requests?.new),
    limit,
    [VERDICTS[verdict], lacks && markup`<div class="soft">needs ${lacks}</div>`],
  ];
  return { cells, tone: verdict === 'fail' ? 'red' : undefined };
}

function canarySection({ canary }: GraphStatus, now: number): Part {
  if (!canary) return false;
  const { step, steps, holdEndsAt, checks } = canary;
  const left = holdEndsAt && `, ${durationOf(Date.parse(holdEndsAt) - now)} left`;
  return section(
    'canary',
    `Canary: step ${step} of ${steps}${left ?? ''}`,
    checks.length > 0
      ? table('stacked', ['Check', 'Old', 'New', 'Limit', 'Verdict'], checks.map(checkRow))
      : markup`<p class="soft">No numbers yet. Checks run during a hold, after its warm-up.</p>`,
  );
}

function stepsAhead(plan: RolloutPlan | undefined): Part {
  const all = plan ? momentsOf(plan, plan.from.sequence) : [];
  const [current, ...later] = all.slice(0, MOST_STEPS_AHEAD);
  if (!plan || !current) return false;
  // The projection starts with this step's pods all ready, which they may not be now.
  const moments = [{ ...current, label: String(plan.from.sequence), phase: plan.from.phase }, ...later];
  const cut = all.length > moments.length && ` Only the first ${MOST_STEPS_AHEAD} are shown.`;
  return [
    markup`<p class="soft">From the current step on, projected for pods that all become ready, with GPUs to spare.${cut}</p>`,
    stepCharts(plan, moments),
    stepRows(moments),
  ];
}

function figuresOf(status: GraphStatus, gpus: number | undefined, plan: RolloutPlan | undefined): Part {
  const { roles, sequence, phase } = status;
  const ahead = plan?.projection?.steps.length ? plan.projection : undefined;
  const figures: [string, string | number | undefined][] = [
    ['Serving', roles[0] && servingText(roles)],
    ['GPUs now', gpus],
    ['Peak GPUs to come', ahead?.peakGpus],
    ['At step', sequence > 0 ? `${sequence} (${phase})` : undefined],
    ['Steps to come', ahead?.steps.length],
  ];
  return figureList(figures.filter(([, figure]) => figure !== undefined));
}

export function graphPage(status: GraphStatus, snapshot: Snapshot, past: Past): Page {
  const { path, group, context, state, roles } = status;
  const located = snapshot.locate(status);
  const { plan, secrets } = outlookOf(located);
  const hide = (text: string): string => hidden(text, secrets);
  const chronicle = new Chronicle(past, hide);
  const isChanging = plan !== undefined && plan.verdict !== 'unchanged';
  const body = [
    markup`<nav id="trail" aria-label="Breadcrumb"><a href="/">Fleet</a>${group && markup` / <a href="${linkOf({ group })}">${group}</a>`}</nav>
<h1 id="headline">${namespacedName(status)} ${stateBadge(status)}</h1>
<p id="place" class="soft">In ${path}${context && `, on ${context}`}. ${generationsText(status)}</p>`,
    stateBox(status, snapshot.now, hide),
    section(
      'replicas',
      'Replicas',
      figuresOf(status, gpusHeld(status, located), plan),
      roles.length > 0 && [roles.map((role) => roleFigure(role, status)), REPLICA_LEGEND],
    ),
    canarySection(status, snapshot.now),
    isChanging &&
      section(
        'change',
        'What changed',
        chronicle.whoAsked(status.generation),
        plan.causes.length > 0 && plan.causes.map(causeBox),
        plan.notes.length > 0 && plan.notes.map((note) => markup`<p class="note">${sentence(hide(note))}</p>`),
      ),
    section('ahead', 'Steps to come', stepsAhead(plan)),
    section('done', chronicle.isUnderWay ? 'Steps done' : 'Steps of the last rollout', chronicle.stepsDone()),
    section('history', 'History', chronicle.history()),
  ];
  return { title: `${namespacedName(status)} ${state}`, body };
}

export const NO_SUCH_PAGE: Page = {
  title: 'Not found',
  body: markup`<h1>There is no such graph</h1><p>It may have been removed, or its folder may have an error. <a href="/">See the fleet</a></p>`,
};
