import { sum } from '../../generators/base/arithmetic.js';
import type { GenerationProgress, RoleProgress } from '../../generators/planner/progress.js';
import type { PoolStatus } from '../../generators/rollout/fleet-pools.js';
import { markup, type Markup, type Part } from '../reports/markup.js';
import { percent } from '../reports/step-chart.js';

type Segment = readonly [kind: string, count: number];

const BAR = { top: 20, height: 22 };

/** Side by side, as shares of `whole`, on a track of that width. */
function segments(parts: readonly Segment[], whole: number, top: number, height: number): Part {
  let from = 0;
  const rect = (kind: string, start: number, count: number): Markup =>
    markup`<rect class="${kind}" x="${percent(start / whole)}" width="${percent(count / whole)}" y="${top}" height="${height}" rx="2"/>`;
  return [
    rect('track', 0, whole),
    parts.map(([kind, count]) => count > 0 && rect(kind, (from += count) - count, count)),
  ];
}

/** Those that serve come first, to be read against the floor, and all together against the ceiling. */
function replicasOf(generations: readonly GenerationProgress[]): Segment[] {
  return [
    ['old', sum(generations, ({ target, serving }) => (target ? 0 : serving))],
    ['new', sum(generations, ({ target, serving }) => (target ? serving : 0))],
    ['waiting', sum(generations, ({ asked, serving }) => Math.max(0, asked - serving))],
    ['stopping', sum(generations, ({ terminating }) => terminating)],
  ];
}

function total(parts: readonly Segment[]): number {
  return sum(parts, ([, count]) => count);
}

export const REPLICA_LEGEND = markup`<p class="legend"><span class="old">old, serving</span><span class="new">new, serving</span><span class="waiting">not serving</span><span class="stopping">stopping</span></p>`;

/** For a row, whose text gives the figures. */
export function smallBar(roles: readonly RoleProgress[]): Markup {
  const parts = replicasOf(roles.flatMap(({ generations }) => generations));
  const whole = Math.max(
    1,
    total(parts),
    sum(roles, ({ desired }) => desired),
  );
  return markup`<svg class="small" height="8" aria-hidden="true">${segments(parts, whole, 0, 8)}</svg>`;
}

export function roleBar({ role, serving, floor, ceiling, generations }: RoleProgress): Markup {
  const parts = replicasOf(generations);
  const whole = Math.max(1, ceiling, total(parts));
  const bottom = BAR.top + BAR.height;
  function mark(name: string, count: number, y: number): Markup {
    const x = percent(count / whole);
    return markup`<line class="mark" x1="${x}" x2="${x}" y1="${BAR.top - 4}" y2="${bottom + 4}"/><text class="${count * 2 > whole ? 'before' : 'side'}" x="${x}" y="${y}">${name} ${count}</text>`;
  }
  const label = `${role}: ${serving} serving against a floor of ${floor}, and ${total(parts)} in all against a ceiling of ${ceiling}`;
  return markup`<svg height="${bottom + 20}" role="img" aria-label="${label}">${[
    segments(parts, whole, BAR.top, BAR.height),
    mark('ceiling', ceiling, BAR.top - 8),
    mark('floor', floor, bottom + 16),
  ]}</svg>`;
}

export function poolBar({ gpus, held, reserved }: PoolStatus): Markup {
  const parts: Segment[] = [
    ['new', held],
    ['waiting', Math.max(0, reserved - held)],
  ];
  return markup`<svg height="14" aria-hidden="true">${segments(parts, Math.max(1, gpus, total(parts)), 0, 14)}</svg>`;
}
