import { sum } from '../../generators/base/arithmetic.js';
import { compareText } from '../../generators/base/records.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { someOf } from '../../generators/nodes/node.js';
import { MAX_GRAPHS_NAMED } from '../../generators/policy/gates.js';
import type { PoolStatus } from '../../generators/rollout/fleet-pools.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { titleOf } from './status-text.js';
import { tableOf } from './table.js';

const STATES: readonly GraphStatus['state'][] = ['stalled', 'paused', 'rolling', 'done'];
const COLUMN_GAP = 2;
const NARROWEST_COLUMN = 8;

export function needsPerson({ state }: GraphStatus): boolean {
  return state === 'stalled' || state === 'paused';
}

/** What needs a person comes first. */
export function byUrgency(statuses: readonly GraphStatus[]): GraphStatus[] {
  return statuses.toSorted(
    (a, b) =>
      STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
      compareText(a.path, b.path) ||
      compareText(namespacedName(a), namespacedName(b)),
  );
}

/** Such as `1.3.0 (d4482874) → 1.4.0 (0847b0f3)`. */
export function generationsText({ images = {}, generation }: GraphStatus): string {
  const older = Object.keys(images).filter((id) => id !== generation);
  return [...older.slice(0, 1), ...(generation ? [generation] : [])]
    .map((id) => (images[id] ? `${images[id]} (${id})` : id))
    .join(' → ');
}

function servingText({ roles }: GraphStatus): string {
  return roles.length > 0 ? `${sum(roles, ({ serving }) => serving)}/${sum(roles, ({ desired }) => desired)}` : '-';
}

/** Cuts the widest columns in the middle, since paths and tags tend to differ at their ends. */
function fitted(rows: readonly string[][], width: number): string[][] {
  const widths = (rows[0] ?? []).map((_cell, at) =>
    rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0),
  );
  while (sum(widths, (each) => each + COLUMN_GAP) - COLUMN_GAP > width && Math.max(...widths) > NARROWEST_COLUMN)
    widths.splice(widths.indexOf(Math.max(...widths)), 1, Math.max(...widths) - 1);
  const cut = (cell: string, most = 0): string =>
    cell.length <= most ? cell : `${cell.slice(0, (most - 1) >> 1)}…${cell.slice(cell.length - (most >> 1))}`;
  return rows.map((row) => row.map((cell, at) => cut(cell, widths[at])));
}

function poolLine({ group, gpus, held, reserved, queue }: PoolStatus): string {
  const waiting = queue.length > 0 ? `; waiting: ${someOf(queue, MAX_GRAPHS_NAMED)}` : '';
  return `Pool ${group}: ${held} of ${gpus} GPUs held, ${reserved} reserved${waiting}`;
}

export function fleetTable(statuses: readonly GraphStatus[], pools: readonly PoolStatus[], width: number): string {
  const sorted = byUrgency(statuses);
  const hasGroups = statuses.some(({ group }) => group);
  const rows = sorted.map((status) => [
    hasGroups ? (status.group ?? '-') : status.path,
    namespacedName(status),
    status.state === 'done' ? 'done' : `${status.state === 'stalled' ? '! ' : ''}${status.reason}`,
    servingText(status),
    generationsText(status),
  ]);
  const head = [hasGroups ? 'GROUP' : 'FOLDER', 'GRAPH', 'STATE', 'SERVING', 'IMAGE (GENERATION)'];
  const explained = sorted.filter(
    (status) => needsPerson(status) || status.waitsFor || status.reason === 'PodsUnschedulable',
  );
  const notes = explained.flatMap((status) => [
    `${titleOf(status)}: ${status.message}`,
    ...status.details.slice(0, 1).map((detail) => `  ${detail}`),
    ...(status.next ? [`  Next: ${status.next}`] : []),
  ]);
  const counts = STATES.flatMap((state) => {
    const { length } = statuses.filter((status) => status.state === state);
    return length > 0 ? `${length} ${state}` : [];
  });
  const parts = [
    tableOf(fitted([head, ...rows], width), ''),
    notes,
    [...pools.map(poolLine), counts.join(', ') || 'There is no graph.'],
  ];
  return `${parts.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}
