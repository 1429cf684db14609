import { namespacedName } from '../../generators/kube/manifest.js';
import type { RoleProgress } from '../../generators/planner/progress.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { barOf, tableOf } from './table.js';

function durationOf(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

function roleRows({ role, serving, desired, floor, ceiling, generations }: RoleProgress): string[][] {
  return generations.map(({ id, target, asked, ready, terminating }, position) => [
    position === 0 ? role : '',
    position === 0 ? `serving ${serving} of ${desired}, floor ${floor}` : '',
    `${target ? 'target' : 'old'} ${id}`,
    barOf(
      [
        ['█', Math.min(ready, asked)],
        ['░', asked - ready],
        ['×', terminating],
      ],
      Math.max(ceiling, asked + terminating),
    ),
    `${asked} asked, ${ready} ready${terminating > 0 ? `, ${terminating} terminating` : ''}`,
  ]);
}

/** One line, for a log. */
export function statusLine(status: GraphStatus): string {
  return `${namespacedName(status)}: ${status.state}${status.reason ? ` (${status.reason})` : ''}. ${status.message}`;
}

export function statusLines(status: GraphStatus): string {
  return [statusLine(status), ...status.details].join('\n  ');
}

export function statusText(status: GraphStatus, now: number): string {
  const { state, sequence, phase, reason, message, since, details, roles, next } = status;
  const waited = since ? `, for ${durationOf(now - Date.parse(since))} (since ${since})` : '';
  return [
    `${namespacedName(status)}: ${state}, at step ${sequence} (${phase})`,
    ...tableOf(roles.flatMap(roleRows)),
    reason ? `  ${reason}${waited}: ${message}` : `  ${message}`,
    ...details.map((detail) => `    ${detail}`),
    ...(next ? [`  Next: ${next}`] : []),
  ].join('\n');
}
