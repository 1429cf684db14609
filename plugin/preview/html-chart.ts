import { roleFloor, type RoleGoal } from '../../generators/planner/goal.js';
import type { GraphPreview } from '../../generators/preview/report.js';
import { markup, type Markup } from './html-text.js';
import { previewSteps, type RoleCounts, type StepView } from './json.js';

const WIDTH = 920;
const HEIGHT = 150;
const MARGIN = { top: 10, right: 76, bottom: 38, left: 36 };
const WIDEST_COLUMN = 72;
/** Narrower columns have no room for their counts and phase. */
const NARROWEST_LABELLED = 44;
const LABEL_HEIGHT = 14;

interface Scale {
  readonly column: number;
  readonly x: (step: number) => number;
  readonly y: (replicas: number) => number;
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}

function bar(kind: 'old' | 'new', step: number, from: number, count: number, { column, x, y }: Scale): Markup | false {
  const [top, height] = [y(from + count), rounded(y(from) - y(from + count))];
  const label = column >= NARROWEST_LABELLED / 2 && height >= LABEL_HEIGHT;
  return (
    count > 0 &&
    markup`<rect class="${kind}" x="${x(step + 0.14)}" y="${top}" width="${rounded(column * 0.72)}" height="${height}" rx="2"/>${
      label && markup`<text class="on-${kind}" x="${x(step + 0.5)}" y="${rounded(top + height - 4)}">${count}</text>`
    }`
  );
}

function column({ step, phase }: StepView, counts: RoleCounts, scale: Scale): Markup {
  const [middle, base] = [scale.x(step + 0.5), scale.y(0)];
  const every = Math.ceil(NARROWEST_LABELLED / 2 / scale.column);
  const serving = counts.serving === undefined ? '' : `, ${counts.serving} serving`;
  return markup`<g><title>Step ${step}, ${phase}: ${counts.old} old, ${counts.new} new${serving}</title>${[
    bar('old', step, 0, counts.old, scale),
    bar('new', step, counts.old, counts.new, scale),
    step % every === 0 && markup`<text x="${middle}" y="${base + 16}">${step}</text>`,
    scale.column >= NARROWEST_LABELLED && markup`<text x="${middle}" y="${base + 30}">${phase}</text>`,
  ]}</g>`;
}

function rule(name: string, replicas: number, steps: number, { x, y }: Scale): Markup {
  return markup`<path class="rule" d="M${x(0)} ${y(replicas)}H${x(steps)}"/><text class="side" x="${x(steps) + 6}" y="${y(replicas) + 4}">${name} ${replicas}</text>`;
}

function budgetOf(goal: RoleGoal | undefined): string {
  if (!goal) return 'drained';
  const budget = goal.recreate ? 'Recreate' : `surge ${goal.surge}, unavailable ${goal.unavailable}`;
  return `replicas ${goal.replicas}, ${budget}`;
}

function roleChart(role: string, steps: readonly StepView[], goal: RoleGoal | undefined): Markup {
  const countsAt = ({ roles }: StepView): RoleCounts => roles[role] ?? { old: 0, new: 0 };
  const most = steps.map(countsAt).reduce((high, counts) => Math.max(high, counts.old + counts.new), 1);
  const width = Math.min(WIDEST_COLUMN, (WIDTH - MARGIN.left - MARGIN.right) / steps.length);
  const scale: Scale = {
    column: width,
    x: (step) => rounded(MARGIN.left + step * width),
    y: (replicas) => rounded(MARGIN.top + HEIGHT * (1 - replicas / most)),
  };
  const serving = steps.flatMap((view) => {
    const count = countsAt(view).serving;
    return count === undefined
      ? []
      : [`${scale.x(view.step)},${scale.y(count)} ${scale.x(view.step + 1)},${scale.y(count)}`];
  });
  const floor = goal && !goal.recreate && roleFloor(goal);
  return markup`<figure><figcaption><b>${role}</b> ${budgetOf(goal)}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${MARGIN.top + HEIGHT + MARGIN.bottom}" role="img" aria-label="Replicas of ${role} at each step">${[
    [0, most].map(
      (replicas) => markup`<text class="axis" x="${MARGIN.left - 6}" y="${scale.y(replicas) + 4}">${replicas}</text>`,
    ),
    markup`<path class="base" d="M${scale.x(0)} ${scale.y(0)}H${scale.x(steps.length)}"/>`,
    typeof floor === 'number' && rule('floor', floor, steps.length, scale),
    steps.map((view) => column(view, countsAt(view), scale)),
    markup`<polyline class="serving" points="${serving.join(' ')}"/>`,
  ]}</svg></figure>`;
}

/** For each role, its old and new replicas step by step, and how many of them serve. */
export function chartsOf(graph: GraphPreview): Markup | false {
  const steps = previewSteps(graph);
  const roles = Object.keys(steps[0]?.roles ?? {});
  return (
    roles.length > 0 &&
    markup`<p class="legend"><span class="old">old replicas</span><span class="new">new replicas</span><span class="serving">serving just after the step</span></p>${roles.map(
      (role) => roleChart(role, steps, graph.plan?.roles[role]),
    )}`
  );
}
