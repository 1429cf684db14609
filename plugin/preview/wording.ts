import { groupBy } from '../../generators/base/records.js';
import { counted } from '../../generators/base/text.js';
import { namespacedName, type ObjectName } from '../../generators/kube/manifest.js';
import {
  isAbout,
  VERDICTS,
  type Callout,
  type CalloutKind,
  type GraphPreview,
  type ObjectDiff,
  type Preview,
} from '../../generators/preview/report.js';
import { lowestServingTexts, waitingFigures } from '../reports/step-table.js';

export { visible } from '../reports/markup.js';

export const REFUSED = 'Refused';
export const PROVISIONAL =
  'Its folder does not render, so nothing rolls yet. This is what the change does if the faulty files stay as the base has them.';

export const CALLOUT_TITLES: Record<CalloutKind, string> = {
  downtime: 'Downtime',
  removed: 'Graph removed',
  held: 'Source missing',
  model: 'Model name',
  nodes: 'GPU nodes',
  order: 'Order of removal',
  ledger: 'Ledger edited',
  gate: 'Gate changed',
  blocked: 'Blocked',
  floor: 'Floor lowered',
  unrecorded: 'Not recorded',
};

const VERDICT_WORDS = {
  remove: { title: 'Removed', noun: 'removal' },
  held: { title: 'Held', noun: 'held graph' },
  rollout: { title: 'Rollout', noun: 'rollout' },
  rescale: { title: 'Rescale', noun: 'rescale' },
  install: { title: 'First install', noun: 'first install' },
};

export function verdictTitle({ verdict, restartsOthers }: GraphPreview): string {
  if (verdict !== 'unchanged') return VERDICT_WORDS[verdict].title;
  return restartsOthers ? 'No worker restarts' : 'Nothing restarts';
}

export function previewHeadline({ graphs, others, errors, callouts }: Preview): string {
  const parts = VERDICTS.flatMap((verdict) => {
    const { length } = graphs.filter((graph) => graph.verdict === verdict);
    return verdict !== 'unchanged' && length > 0 ? [counted(length, VERDICT_WORDS[verdict].noun)] : [];
  });
  if (errors.length > 0) parts.unshift(counted(errors.length, 'error'));
  if (callouts.some(({ kind }) => kind === 'downtime')) parts.push('with downtime');
  if (callouts.some(({ kind }) => kind === 'model')) parts.push('a model name changes');
  if (callouts.some(({ kind }) => kind === 'nodes')) parts.push('GPU nodes may drain');
  if (callouts.some(({ kind }) => kind === 'order')) parts.push('removed out of order');
  if (callouts.some(({ kind }) => kind === 'ledger')) parts.push('ledger edited');
  if (callouts.some(({ kind }) => kind === 'floor')) parts.push('a floor is lowered');
  if (parts.length > 0) return parts.join(', ');
  // What other objects do when they change is not known here.
  if (others.length > 0 || graphs.some(({ restartsOthers }) => restartsOthers)) return 'no worker restarts';
  return graphs.length > 0 ? 'nothing restarts' : 'nothing changes';
}

export function calloutsOn(graph: GraphPreview, { callouts }: Preview): Callout[] {
  return callouts.filter((callout) => isAbout(callout, graph));
}

/** What stands beside a verdict, so that a dangerous change does not look like a safe one. */
export function flagsOf(graph: GraphPreview, preview: Preview): string[] {
  const kinds = calloutsOn(graph, preview).flatMap(({ kind }) => (kind === 'removed' || kind === 'held' ? [] : kind));
  return [
    ...(graph.refusal ? [REFUSED] : []),
    ...new Set(kinds.map((kind) => CALLOUT_TITLES[kind])),
    ...(graph.provisional ? ['Provisional'] : []),
  ];
}

/** The graphs of which nothing can be told. */
export function unknownGraphs({ broken }: Preview): (ObjectName & { folder: string })[] {
  return broken.flatMap(({ folder, unknown }) => unknown.map((graph) => ({ ...graph, folder })));
}

/** The names that only their folders tell apart. */
export function sharedNames(preview: Preview): Set<string> {
  const byName = groupBy([...preview.graphs, ...unknownGraphs(preview)], namespacedName);
  return new Set([...byName].flatMap(([name, graphs]) => (graphs.length > 1 ? name : [])));
}

export function generationsOf({ predecessor, generation }: GraphPreview): string {
  return [predecessor, generation].filter(Boolean).join(' → ');
}

export function diffTitle({ kind, name, predecessor, change }: ObjectDiff): string {
  return `${kind} ${predecessor ? `${predecessor} → ` : ''}${name}${change === 'changed' ? '' : ` (${change})`}`;
}

export function lowestServingOf({ plan }: GraphPreview): string[] {
  return plan ? lowestServingTexts(plan) : [];
}

/** The plan's figures, by title. */
export function figuresOf(graph: GraphPreview): [string, string][] {
  const { plan } = graph;
  const projection = plan?.projection;
  if (!plan || !projection) return graph.peakGpus === undefined ? [] : [['Peak GPUs', String(graph.peakGpus)]];
  return [
    ['Lowest serving capacity', lowestServingOf(graph).join(', ') || 'none'],
    ['Peak GPUs', String(projection.peakGpus)],
    ['Rounds of pod start-up', String(projection.rounds)],
    ...waitingFigures(plan),
  ];
}
