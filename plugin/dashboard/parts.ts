import { sum } from '../../generators/base/arithmetic.js';
import { clipped } from '../../generators/base/text.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { RoleProgress } from '../../generators/planner/progress.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { badge, markup, prose, type Markup, type Part, type Tone } from '../reports/markup.js';
import { durationOf } from '../reports/status-text.js';

export const TONES: Record<GraphStatus['state'], Tone> = {
  stalled: 'red',
  paused: 'amber',
  rolling: 'blue',
  done: 'green',
};

/** One name may be in several folders. */
export function linkTo(status: Pick<GraphStatus, 'namespace' | 'name' | 'path'>): string {
  return `/graph?${new URLSearchParams({ name: namespacedName(status), folder: status.path })}`;
}

export function stateBadge({ state }: GraphStatus): Markup {
  return badge(TONES[state], state);
}

/** With a surge, more serve than are wanted. */
export function servingText(roles: readonly RoleProgress[]): string {
  const [serving, desired] = [sum(roles, (role) => role.serving), sum(roles, (role) => role.desired)];
  return serving > desired ? `${serving} (${desired} wanted)` : `${serving} of ${desired}`;
}

/** Text from a syncer or a pod may have several lines, and any length. */
export function sentence(text: string, most = 2000): Part {
  return prose(clipped(text.replaceAll('\n', ' '), most));
}

export function waitedFor({ since }: GraphStatus, now: number): string | undefined {
  return since && `for ${durationOf(now - Date.parse(since))}`;
}

export function timeOf(at: number): Markup {
  const iso = new Date(at).toISOString();
  return markup`<time datetime="${iso}">${iso.slice(0, 19).replace('T', ' ')}Z</time>`;
}

export function commandBox(command: string | undefined): Part {
  return (
    command && markup`<div class="command"><code>${command}</code><button type="button" data-copy>Copy</button></div>`
  );
}
