import { isDeepStrictEqual } from 'node:util';
import { structuredPatch } from 'diff';
import { withSortedKeys } from '../base/records.js';
import { writeYaml } from '../base/yaml-writer.js';
import { identityOf, type Manifest } from '../kube/manifest.js';
import type { ObjectDiff } from './report.js';
import type { Secrets } from './secrets.js';

const CONTEXT_LINES = 3;
/** Diffing costs the square of the edits. Past this many, the object is shown as replaced whole. */
const MOST_EDITS = 2000;
const GENERATION_MARK = '‹generation›';

/** An object before and after. It is absent on at most one side. */
export interface ObjectPair {
  readonly before?: Manifest;
  readonly after?: Manifest;
  readonly name: string;
  readonly predecessor?: string;
}

/** A new generation's objects differ from the old one's in the id, which says nothing about the change. */
function withoutId(manifest: Manifest, id: string | undefined): Manifest {
  if (id === undefined) return manifest;
  const wholeId = new RegExp(`(?<![a-z0-9])${id}(?![a-z0-9])`, 'g');
  return JSON.parse(JSON.stringify(manifest), (_key, value: unknown) =>
    typeof value === 'string' ? value.replace(wholeId, GENERATION_MARK) : value,
  ) as Manifest;
}

/** The objects that differ. With `ids`, an object of the new generation is paired with that of the old. */
export function changedPairs(
  before: readonly Manifest[],
  after: readonly Manifest[],
  ids?: { readonly before: string; readonly after: string },
): ObjectPair[] {
  const pairs = new Map<string, ObjectPair>();
  for (const original of before) {
    const manifest = withoutId(original, ids?.before);
    pairs.set(identityOf(manifest), { before: manifest, name: original.metadata.name });
  }
  for (const original of after) {
    const manifest = withoutId(original, ids?.after);
    const earlier = pairs.get(identityOf(manifest));
    const { name } = original.metadata;
    const predecessor = earlier?.name === name ? undefined : earlier?.name;
    pairs.set(identityOf(manifest), { before: earlier?.before, after: manifest, name, predecessor });
  }
  return [...pairs.values()].filter((pair) => !isDeepStrictEqual(pair.before, pair.after));
}

function linesOf(text: string): string[] {
  return text.split('\n').slice(0, -1);
}

/** The keys that enclose a line of YAML. They tell a reader more than line numbers in a file that does not exist. */
function keysAbove(lines: readonly string[], position: number): string {
  const depthOf = (line: string): number => line.search(/[^ -]|$/);
  const keys: string[] = [];
  let depth = depthOf(lines[position] ?? '');
  for (let at = position - 1; at >= 0 && depth > 0; at--) {
    const line = lines[at] ?? '';
    if (line === '' || depthOf(line) >= depth) continue;
    depth = depthOf(line);
    const key = /^([^:]+):( [|>].{0,2})?$/.exec(line.slice(depth))?.[1];
    if (key) keys.unshift(key);
  }
  return keys.join('.');
}

function diffLines(before: string, after: string): string[] {
  const options = { context: CONTEXT_LINES, maxEditLength: MOST_EDITS };
  const patch = before && after ? structuredPatch('', '', before, after, undefined, undefined, options) : undefined;
  if (!patch) return [...linesOf(before).map((line) => `-${line}`), ...linesOf(after).map((line) => `+${line}`)];
  const [beforeLines, afterLines] = [linesOf(before), linesOf(after)];
  return patch.hunks.flatMap(({ oldStart, newStart, lines }) => {
    const context = lines.findIndex((line) => !line.startsWith(' '));
    const [side, start] = lines[context]?.startsWith('-') ? [beforeLines, oldStart] : [afterLines, newStart];
    return [`@@ ${keysAbove(side, start - 1 + context) || 'top level'} @@`, ...lines];
  });
}

export function diffOf({ before, after, name, predecessor }: ObjectPair, secrets: Secrets): ObjectDiff[] {
  const object = after ?? before;
  const textOf = (manifest: Manifest | undefined): string =>
    manifest ? writeYaml(withSortedKeys(secrets.hide(manifest))) : '';
  const lines = diffLines(textOf(before), textOf(after));
  if (!object || lines.length === 0) return [];
  const change = !before ? 'added' : after ? 'changed' : 'removed';
  return [{ kind: object.kind, name, namespace: object.metadata.namespace, predecessor, change, lines }];
}
