import { isGrave, isTouched, type Callout, type GraphPreview, type Preview } from '../../generators/preview/report.js';
import { badge, type Part, type Tone } from '../reports/markup.js';
import * as wording from './wording.js';

const TONES: Record<GraphPreview['verdict'], Tone> = {
  remove: 'red',
  held: 'red',
  rollout: 'amber',
  rescale: 'blue',
  install: 'blue',
  unchanged: 'green',
};

/** A graph as the page shows it. */
export interface Entry {
  readonly graph: GraphPreview;
  /** In the ids of its row and its section. */
  readonly number: number;
  readonly callouts: readonly Callout[];
  /** Absent where nothing is called out. */
  readonly tone?: Tone;
  readonly badges: Part;
  readonly hasSection: boolean;
}

export function toneOf(callout: Callout): Tone {
  return isGrave(callout) || callout.kind === 'model' || callout.kind === 'blocked' ? 'red' : 'amber';
}

function entryOf(graph: GraphPreview, number: number, preview: Preview): Entry {
  const callouts = wording.calloutsOn(graph, preview);
  const flags = wording.flagsOf(graph, preview);
  const red = callouts.flatMap((each) => (toneOf(each) === 'red' ? wording.CALLOUT_TITLES[each.kind] : []));
  if (graph.refusal) red.push(wording.REFUSED);
  const tone = red.length > 0 ? 'red' : flags.length > 0 ? 'amber' : undefined;
  const badges = [
    badge(tone && graph.verdict === 'unchanged' ? 'plain' : TONES[graph.verdict], wording.verdictTitle(graph)),
    flags.map((flag) => badge(red.includes(flag) ? 'red' : 'amber', flag)),
  ];
  return { graph, number, callouts, tone, badges, hasSection: isTouched(graph) || tone !== undefined };
}

/** What loses requests comes first, whatever its verdict. */
export function entriesOf(preview: Preview): Entry[] {
  const entries = preview.graphs.map((graph, at) => entryOf(graph, at, preview));
  return entries.sort((left, right) => Number(right.tone === 'red') - Number(left.tone === 'red'));
}
