import { posix } from 'node:path';
import * as z from 'zod';
import type { Diagnostic, Origin } from '../base/diagnostics.js';
import { Window } from './window.js';

export const FLEET_FILE = 'wavegate.fleet.yaml';

const MAX_GROUPS = 1000;

const GroupName = z
  .string()
  .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'use at most 63 lower-case letters, digits and "-"');
const ContextName = z.string().regex(/^[^\p{Cc}]{1,253}$/u, 'not the name of a kubeconfig context');
const FolderPath = z
  .string()
  .min(1)
  .refine((path) => !posix.isAbsolute(path) && !path.split('/').includes('..'), 'give a folder at or below this file');

const Group = z.strictObject({
  name: GroupName,
  path: FolderPath.describe('Every Wavegate folder at or below this one is in the group.'),
  context: ContextName.optional().describe("The kubeconfig context of its cluster. By default, the command's own."),
  gpus: z.int().min(0).optional().describe("The GPUs that all its graphs' workers share."),
  after: z.array(GroupName).default([]).describe('The groups whose rollouts must end before one starts here.'),
  window: Window.optional().describe('When a rollout may start.'),
});
export type Group = z.infer<typeof Group>;

export function isAtOrBelow(path: string, folder: string): boolean {
  return folder === '.' || `${path}/`.startsWith(`${folder}/`);
}

function normalPath(...parts: string[]): string {
  return posix.join(...parts).replace(/\/$/, '');
}

/** The names on a way from `name` round to itself, if there is one. */
function cycleFrom(name: string, groups: readonly Group[]): string[] | undefined {
  const ways = new Map([[name, [name]]]);
  for (const [at, way] of ways) {
    for (const earlier of groups.find((group) => group.name === at)?.after ?? []) {
      if (earlier === name) return [...way, name];
      if (!ways.has(earlier)) ways.set(earlier, [...way, earlier]);
    }
  }
  return undefined;
}

function checkGroups(groups: readonly Group[], context: z.RefinementCtx): void {
  const fault = (path: PropertyKey[], message: string): void => context.addIssue({ code: 'custom', path, message });
  const inCycles = new Set<string>();
  for (const [at, { name, path, after }] of groups.entries()) {
    const earlier = groups.slice(0, at);
    if (earlier.some((other) => other.name === name)) fault([at, 'name'], 'an earlier group has this name: rename one');
    const own = normalPath(path);
    const rival = earlier.find(
      (other) => isAtOrBelow(own, normalPath(other.path)) || isAtOrBelow(normalPath(other.path), own),
    );
    if (rival)
      fault([at, 'path'], `overlaps the group ${rival.name}, and a folder can be in one group only: narrow one`);
    for (const [position, other] of after.entries()) {
      if (!groups.some((group) => group.name === other))
        fault([at, 'after', position], `there is no group ${other}: correct it`);
    }
    const cycle = inCycles.has(name) ? undefined : cycleFrom(name, groups);
    if (cycle) fault([at, 'after'], `${cycle.join(' after ')} is a cycle, in which none could start: break it`);
    for (const member of cycle ?? []) inCycles.add(member);
  }
}

export const FleetConfig = z.strictObject({
  version: z.literal(1, 'this release reads version 1: correct it, or upgrade Wavegate').default(1),
  branch: z
    .string()
    .regex(/^(?!.*(\.\.|\/[./]|\.lock(\/|$)|[./]$))\w[\w./-]*$/, 'not a branch name')
    .optional()
    .describe("Wavegate's own branch: the default for --branch and --ledger-ref."),
  syncerContext: ContextName.optional().describe(
    "The context that holds Argo CD's Applications, if not the graphs' own.",
  ),
  groups: z.array(Group).max(MAX_GROUPS).default([]).superRefine(checkGroups),
});
export type FleetConfig = z.infer<typeof FleetConfig>;

/** A repository's fleet file. Its groups' paths are from the top of the repository. */
export interface Fleet extends FleetConfig {
  readonly origin: Origin;
  /** While there is any, no rollout starts, and the rest is the file's last sound version, or empty. */
  readonly faults: readonly Diagnostic[];
}

/** `file` is from the top of the repository. */
export function fleetOf(config: FleetConfig, file: string, origin: Origin): Fleet {
  const groups = config.groups.map((group) => ({ ...group, path: normalPath(posix.dirname(file), group.path) }));
  return { ...config, groups, origin, faults: [] };
}

/** `path` is a folder's, from the top of the repository. */
export function groupOf(fleet: Fleet | undefined, path: string): Group | undefined {
  return fleet?.groups.find((group) => isAtOrBelow(path, group.path));
}

/** The names of the groups that a rollout in one of these depends on: its pool's, and those that it comes after. */
export function relatedGroups(groups: Iterable<Group>): Set<string> {
  return new Set([...groups].flatMap(({ name, gpus, after }) => [...after, ...(gpus === undefined ? [] : [name])]));
}
