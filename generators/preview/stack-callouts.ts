import { isDeepStrictEqual } from 'node:util';
import { formatTaint } from '../kube/taint.js';
import { recipeImpact } from '../recipe/impact.js';
import { earlyRemovals } from '../recipe/teardown.js';
import { isTuning } from '../recipe/tuning.js';
import { renderedRecipeOf, type ProjectWithRecipe } from '../render/output.js';
import { changedPairs } from './diff-objects.js';
import type { Callout } from './report.js';

const DRIVER_KINDS = new Set(['NVIDIADriver', 'NicClusterPolicy']);

/** Tuning and drivers that are written by hand, beside a recipe or without one. */
function objectCallouts(before: ProjectWithRecipe | undefined, after: ProjectWithRecipe | undefined): Callout[] {
  const [earlier = [], later = []] = [before, after].map((folder) =>
    folder?.passthrough
      .map(({ manifest }) => manifest)
      .filter(
        (manifest) =>
          isTuning(manifest) ||
          DRIVER_KINDS.has(manifest.kind) ||
          (manifest.kind === 'ClusterPolicy' && manifest.apiVersion.startsWith('nvidia.com/')),
      ),
  );
  const message = 'changes what is installed on GPU nodes, which may drain or reboot them.';
  return changedPairs(earlier, later)
    .filter((pair) => !isDeepStrictEqual(pair.before?.spec, pair.after?.spec))
    .map((pair) => ({
      kind: 'nodes',
      subject: `${(pair.after ?? pair.before)?.kind} ${pair.name}`,
      message,
      details: [],
    }));
}

function taintChanges(before: ProjectWithRecipe | undefined, after: ProjectWithRecipe | undefined): string[] {
  const [earlier, later] = [before, after].map(
    (folder) => folder && (folder.gateTaints.map(formatTaint).join(', ') || 'none'),
  );
  return earlier && later && earlier !== later ? [`the gate's taints change from ${earlier} to ${later}`] : [];
}

/** What a change does to the GPU nodes and their gate. */
export function stackCallouts(
  path: string,
  before: ProjectWithRecipe | undefined,
  after: ProjectWithRecipe | undefined,
): Callout[] {
  const { disruptions, gateChanges } = recipeImpact(renderedRecipeOf(before), renderedRecipeOf(after));
  const gate = gateChanges.length > 0 ? gateChanges : taintChanges(before, after);
  const callouts = disruptions.map(({ component, effect, reason }): Callout => {
    const message = `may ${effect === 'reboot' ? 'drain and reboot' : 'drain'} GPU nodes, which stops the workers on them.`;
    return { kind: 'nodes', subject: `${path}: ${component}`, message, details: [reason] };
  });
  if (gate.length > 0)
    callouts.push({
      kind: 'gate',
      subject: path,
      message: 'holds workloads back from untuned nodes in another way.',
      details: gate,
    });
  for (const { component, dependants } of earlyRemovals(renderedRecipeOf(before), renderedRecipeOf(after))) {
    const message =
      'is removed together with what depends on it, which may then never finish deleting. Split the change, and remove these first:';
    callouts.push({ kind: 'order', subject: `${path}: ${component}`, message, details: dependants });
  }
  return [...callouts, ...objectCallouts(before, after)];
}
