import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import type { RoleProgress } from '../../generators/planner/progress.js';
import { figureText, type CheckResult } from '../../generators/policy/checks.js';
import type { CanaryStatus } from '../../generators/rollout/canary-status.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { barOf, tableOf } from './table.js';

export function durationOf(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

function roleRows(
  { role, serving, desired, floor, ceiling, generations }: RoleProgress,
  images: GraphStatus['images'],
): string[][] {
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
    images?.[id] ?? '',
  ]);
}

const VERDICT_WORDS = { pass: 'passes', fail: 'FAILS', none: 'needs' };

function checkRow(result: CheckResult): string[] {
  const { name, role, requests, limit, verdict, lacks = '' } = result;
  const side = (value?: number, count?: number): string =>
    figureText(result, value) + (count === undefined ? '' : ` (${count} requests)`);
  return [
    role ? `${name} of ${role}` : name,
    side(result.old, requests?.old),
    side(result.new, requests?.new),
    limit,
    `${VERDICT_WORDS[verdict]} ${lacks}`,
  ];
}

function canaryLines({ step, steps, holdEndsAt, window, checks }: CanaryStatus, now: number): string[] {
  const left = holdEndsAt ? `, ${durationOf(Date.parse(holdEndsAt) - now)} left` : '';
  const counted = window === 'lifetime' ? ", counted since each pod's start" : '';
  const table = checks.length > 0 ? tableOf([['check', 'old', 'new', 'limit'], ...checks.map(checkRow)], '    ') : [];
  return [`  Canary: step ${step} of ${steps}${left}${counted}`, ...table];
}

function autoscalingLine({ roles, peakGpusAtMax }: NonNullable<GraphStatus['autoscaling']>): string {
  const ranges = roles.map(({ role, replicas, min, max }) => `${role} ${replicas} (${min} to ${max})`);
  return `  The autoscaler's counts: ${ranges.join(', ')}. At its most, a rollout peaks at ${peakGpusAtMax} GPUs.`;
}

/** One name may be in several groups. */
export function titleOf(status: ObjectName & Pick<GraphStatus, 'group'>): string {
  return namespacedName(status) + (status.group ? ` of ${status.group}` : '');
}

/** One line, for a log. */
export function statusLine(status: GraphStatus): string {
  return `${titleOf(status)}: ${status.state}${status.reason ? ` (${status.reason})` : ''}. ${status.message}`;
}

export function statusLines(status: GraphStatus): string {
  return [statusLine(status), ...status.details].join('\n  ');
}

export function statusText(status: GraphStatus, now: number): string {
  const { state, sequence, phase, reason, message, since, details, roles, canary, autoscaling, next } = status;
  const waited = since ? `, for ${durationOf(now - Date.parse(since))} (since ${since})` : '';
  return [
    `${titleOf(status)}: ${state}, at step ${sequence} (${phase})`,
    ...tableOf(roles.flatMap((role) => roleRows(role, status.images))),
    ...(autoscaling ? [autoscalingLine(autoscaling)] : []),
    ...(canary ? canaryLines(canary, now) : []),
    reason ? `  ${reason}${waited}: ${message}` : `  ${message}`,
    ...details.map((detail) => `    ${detail}`),
    ...(next ? [`  Next: ${next}`] : []),
  ].join('\n');
}
