// Across, everything is a share of the width, and the picture has no viewBox. So it fits any screen, and its text keeps its size.
import { roleFloor, type RoleGoal } from '../../generators/planner/goal.js';
import { markup, type Markup, type Part } from './markup.js';
import type { Moment, Replicas, ShownPlan } from './moments.js';

const [TOP, HEIGHT, BOTTOM, LABEL_HEIGHT] = [18, 120, 36, 14];
/** How many columns have room for a label each. */
const ROOM = { phone: 12, desktop: 30, phases: 16 };
/** A short plan does not stretch its bars over the whole width. */
const FEWEST_COLUMNS = 6;
const NONE: Replicas = { old: 0, fresh: 0, serving: 0 };

interface Scale {
  readonly columns: number;
  readonly x: (column: number) => string;
  readonly y: (replicas: number) => number;
}

export function percent(share: number): string {
  return `${Math.round(share * 10_000) / 100}%`;
}

function bar(kind: 'old' | 'new', at: number, from: number, count: number, { columns, x, y }: Scale): Part {
  const [top, height] = [y(from + count), y(from) - y(from + count)];
  const label =
    columns <= ROOM.desktop &&
    height >= LABEL_HEIGHT &&
    markup`<text class="on-${kind}${columns > ROOM.phone * 1.5 && ' wide'}" x="${x(at + 0.5)}" y="${top + height - 3}">${count}</text>`;
  return (
    count > 0 &&
    markup`<rect class="${kind}" x="${x(at + 0.12)}" y="${top}" width="${x(0.76)}" height="${Math.max(1, height)}" rx="2"/>${label}`
  );
}

function axisLabels({ label, phase }: Moment, at: number, { columns, x, y }: Scale): Part {
  const last = columns - 1;
  const fits = (room: number): boolean => {
    const every = Math.ceil(columns / room);
    return at === last || (at % every === 0 && last - at >= every);
  };
  const text = (words: string, line: number, classes: string): Markup =>
    markup`<text class="${classes}" x="${x(at + 0.5)}" y="${y(0) + line * 15}">${words}</text>`;
  return [
    fits(ROOM.desktop) && text(label, 1, 'wide'),
    fits(ROOM.phone) && text(label, 1, 'narrow'),
    phase && columns <= ROOM.phases && text(phase, 2, 'wide'),
  ];
}

function column(moment: Moment, role: string, at: number, scale: Scale): Markup {
  const { old, fresh, serving } = moment.roles.get(role) ?? NONE;
  const edge = scale.x(at + 1);
  return markup`<g><title>${moment.label} ${moment.phase}: ${old} old, ${fresh} new, ${serving} serving, ${moment.gpus} GPUs in all</title>${[
    bar('old', at, 0, old, scale),
    bar('new', at, old, fresh, scale),
    moment.holds.length > 0 &&
      markup`<line class="hold" x1="${edge}" x2="${edge}" y1="${TOP - 4}" y2="${scale.y(0)}"/><text x="${edge}" y="${TOP - 8}">hold</text>`,
    axisLabels(moment, at, scale),
  ]}</g>`;
}

function servingLine(counts: readonly number[], { x, y }: Scale): Markup {
  const line = (from: number, to: number, first: number, second: number): Markup =>
    markup`<line x1="${x(from)}" x2="${x(to)}" y1="${y(first)}" y2="${y(second)}"/>`;
  return markup`<g class="serving">${counts.map((count, at) => {
    const before = counts[at - 1] ?? count;
    return [before !== count && line(at, at, before, count), line(at, at + 1, count, count)];
  })}</g>`;
}

/** The floor's label hangs below its line and the ceiling's stands above, so the two never meet. */
function rule(name: 'floor' | 'ceiling', replicas: number, { y }: Scale): Markup {
  return markup`<line class="rule" x2="100%" y1="${y(replicas)}" y2="${y(replicas)}"/><text class="side" x="100%" dx="5" y="${y(replicas) + (name === 'floor' ? 9 : -1)}">${name} ${replicas}</text>`;
}

function budgetOf(goal: RoleGoal | undefined): string {
  if (!goal) return 'drained';
  const budget = goal.recreate ? 'Recreate' : `surge ${goal.surge}, unavailable ${goal.unavailable}`;
  return `replicas ${goal.replicas}, ${budget}`;
}

function roleChart(role: string, moments: readonly Moment[], { roles, workersVerdict }: ShownPlan): Markup {
  const goal = roles[role];
  const counts = moments.map((moment) => moment.roles.get(role) ?? NONE);
  const limits = goal && workersVerdict === 'rollout' && goal;
  const ceiling = limits ? limits.replicas + (limits.recreate ? 0 : limits.surge) : 1;
  const most = counts.reduce((high, { old, fresh }) => Math.max(high, old + fresh), Math.max(1, ceiling));
  const scale: Scale = {
    columns: moments.length,
    x: (at) => percent(at / Math.max(FEWEST_COLUMNS, moments.length)),
    y: (replicas) => Math.round(TOP + HEIGHT * (1 - replicas / most)),
  };
  return markup`<figure class="chart"><figcaption><b>${role}</b> ${budgetOf(goal)}</figcaption>
<svg height="${TOP + HEIGHT + BOTTOM}" role="img" aria-label="Replicas of ${role} at each step">${[
    markup`<line class="base" x2="100%" y1="${scale.y(0)}" y2="${scale.y(0)}"/>`,
    limits && [rule('floor', roleFloor(limits), scale), rule('ceiling', ceiling, scale)],
    moments.map((moment, at) => column(moment, role, at, scale)),
    servingLine(
      counts.map(({ serving }) => serving),
      scale,
    ),
  ]}</svg></figure>`;
}

/** For each role, its old and new replicas step by step, and how many of them serve. */
export function stepCharts(plan: ShownPlan, moments: readonly Moment[]): Part {
  const roles = [...(moments[0]?.roles.keys() ?? [])];
  const [old, fresh] =
    plan.workersVerdict === 'rescale' ? ['running already', 'added'] : ['old replicas', 'new replicas'];
  return (
    roles.length > 0 &&
    markup`<p class="legend"><span class="old">${old}</span><span class="new">${fresh}</span><span class="serving">serving just after the step</span></p>${roles.map(
      (role) => roleChart(role, moments, plan),
    )}`
  );
}
