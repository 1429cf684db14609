import { counted, shortId } from '../../generators/base/text.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { PoolPlan } from '../../generators/policy/pool-plan.js';
import {
  isTouched,
  type Callout,
  type GraphPreview,
  type ObjectDiff,
  type Preview,
} from '../../generators/preview/report.js';
import { changeLines } from '../reports/change-lines.js';
import { poolHeadline, queueRows } from '../reports/pool-text.js';
import { tableOf } from '../reports/table.js';
import { code, fenced, folded, prose } from './markdown-text.js';
import { CHART_LEGEND, chartLines } from './text.js';
import * as wording from './wording.js';

/** GitHub's limit, in characters. The report is measured in bytes, of which there are never fewer. */
export const COMMENT_LIMIT = 65_536;
/** For the heading, the notice of cuts, and the marker by which a comment is found again. */
const RESERVED_BYTES = 1500;
/** For the line breaks around a block, and for the fold that holds a section's diffs. */
const FRAME_BYTES = 4;
const SECTION_BYTES = 120;

const MOST = { causesInTable: 2, details: 5, causeLines: 30, chartRows: 40, diffLines: 300 };
/** The most of the room that a section may take, so that none crowds out the others. The rest goes to diffs. */
const SHARES = { errors: 0.9, verdicts: 0.5, callouts: 0.3, warnings: 0.05, plans: 0.7 };

/** Hands out a comment's bytes to whole blocks, and keeps count of those that got none. */
class Room {
  readonly cuts: string[] = [];
  private left = COMMENT_LIMIT - RESERVED_BYTES;

  /** By item, the blocks that fit in `share` of what is left. */
  take<Item>(
    items: readonly Item[],
    noun: string,
    share: number,
    blockOf: (item: Item) => string,
    frame = FRAME_BYTES,
  ): Map<Item, string> {
    const taken = new Map<Item, string>();
    const floor = this.left * (1 - share);
    for (const item of items) {
      const block = blockOf(item);
      const left = this.left - Buffer.byteLength(block) - frame;
      if (left < floor) continue;
      taken.set(item, block);
      this.left = left;
    }
    if (taken.size < items.length) this.cuts.push(`${items.length - taken.size} of ${counted(items.length, noun)}`);
    return taken;
  }
}

function firstOf(items: readonly string[], most: number, noun: string): string[] {
  return items.length > most
    ? [...items.slice(0, most), `… ${counted(items.length - most, `more ${noun}`)} cut`]
    : [...items];
}

function codeList(texts: readonly string[], most: number): string {
  const more = texts.length > most ? [`and ${texts.length - most} more`] : [];
  return [...texts.slice(0, most).map(code), ...more].join(', ');
}

/** A name, with its folder if another has it too. */
type Namer = (name: string, folder?: string) => string;

function verdictRow(graph: GraphPreview, preview: Preview, named: Namer): string {
  const title = wording.verdictTitle(graph);
  const flags = wording.flagsOf(graph, preview).map((flag) => `**${flag}**`);
  const cells = [
    named(namespacedName(graph), graph.folder),
    [graph.verdict === 'unchanged' ? title : `**${title}**`, ...flags].join(' · '),
    codeList(
      graph.causes.map(({ field }) => field),
      MOST.causesInTable,
    ),
    prose(wording.lowestServingOf(graph).join(', ')),
    graph.peakGpus ?? '',
  ];
  return `| ${cells.join(' | ')} |`;
}

function calloutLine({ kind, subject, folder, message, details }: Callout, named: Namer): string {
  return `> - **${wording.CALLOUT_TITLES[kind]}:** ${named(subject, folder)} ${prose(message)} ${codeList(details, MOST.details)}`.trimEnd();
}

/** A long plan keeps its start and its end. */
function chartBlock(graph: GraphPreview): string {
  const lines = chartLines(graph);
  const half = MOST.chartRows / 2;
  const cut = `  … ${counted(lines.length - MOST.chartRows, 'step')} cut`;
  const shown = lines.length > MOST.chartRows ? [...lines.slice(0, half), cut, ...lines.slice(-half)] : lines;
  return fenced('text', [...shown, `  ${CHART_LEGEND}`]);
}

function poolBlock(pool: PoolPlan): string {
  return `${prose(poolHeadline(pool))}.\n\n${fenced('text', firstOf(tableOf(queueRows(pool), ''), MOST.chartRows, 'graph'))}`;
}

function planBlock(graph: GraphPreview, named: Namer): string {
  const { folder, group, causes, plan, notes } = graph;
  return [
    `### ${named(namespacedName(graph), folder)}: ${wording.verdictTitle(graph).toLowerCase()}`,
    `In ${code(folder)}${group ? ` (group ${code(group)})` : ''}${wording.generationsOf(graph) && `, generation ${code(wording.generationsOf(graph))}`}.`,
    graph.provisional && wording.PROVISIONAL,
    causes.length > 0 && fenced('text', firstOf(causes.flatMap(changeLines), MOST.causeLines, 'line')),
    plan && chartBlock(graph),
    wording
      .figuresOf(graph)
      .map(([title, figure]) => `${title}: **${prose(figure)}**`)
      .join(' · '),
    ...notes.map(prose),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** The start of a schema, or of any large object that comes or goes whole, tells a reviewer nothing. */
function isBulk({ kind, change, lines }: ObjectDiff): boolean {
  const isLong = lines.length > MOST.diffLines;
  return kind === 'CustomResourceDefinition' ? isLong || change !== 'changed' : isLong && change !== 'changed';
}

function diffBlock(diff: ObjectDiff): string {
  if (isBulk(diff)) {
    const [added, removed] = ['+', '-'].map((sign) => diff.lines.filter((line) => line.startsWith(sign)).length);
    return `${code(wording.diffTitle(diff))}: +${added} −${removed} lines, shown in the HTML report`;
  }
  return `${code(wording.diffTitle(diff))}\n\n${fenced('diff', firstOf(diff.lines, MOST.diffLines, 'line'))}`;
}

/** An object that is added or removed whole says less for its size, so those are the first to be cut. */
function byWorth(diffs: readonly ObjectDiff[]): ObjectDiff[] {
  return [...diffs.filter(({ change }) => change === 'changed'), ...diffs.filter(({ change }) => change !== 'changed')];
}

function diffSection(diffs: readonly ObjectDiff[], blocks: ReadonlyMap<ObjectDiff, string>): string[] {
  const shown = diffs.flatMap((diff) => blocks.get(diff) ?? []);
  const part = shown.length < diffs.length ? `${shown.length} of ` : '';
  return shown.length > 0 ? [folded(`Rendered diff: ${part}${counted(diffs.length, 'object')}`, shown)] : [];
}

function cutNotice({ cuts }: Room): string[] {
  if (cuts.length === 0) return [];
  return [`> [!NOTE]\n> Cut to fit a comment: ${cuts.join(', ')}. \`wavegate preview -o html\` shows everything.`];
}

function ifAny(blocks: ReadonlyMap<unknown, string>, section: (blocks: string[]) => string): string[] {
  return blocks.size > 0 ? [section([...blocks.values()])] : [];
}

export function previewMarkdown(preview: Preview): string {
  const { base, head, graphs, others } = preview;
  const room = new Room();
  const listItem = (text: string): string => `- ${code(text)}`;
  const shared = wording.sharedNames(preview);
  const named: Namer = (name, folder = '') => code(name) + (shared.has(name) ? ` in ${code(folder)}` : '');
  const allRows = [
    ...wording
      .unknownGraphs(preview)
      .map((graph) => `| ${named(namespacedName(graph), graph.folder)} | **Unknown** | an error in its folder | | |`),
    ...graphs.map((graph) => verdictRow(graph, preview, named)),
  ];
  const rows = room.take(allRows, 'verdict', SHARES.verdicts, (row) => row);
  const callouts = room.take(preview.callouts, 'call-out', SHARES.callouts, (callout) => calloutLine(callout, named));
  const errors = room.take(preview.errors, 'error', SHARES.errors, listItem);
  const warnings = room.take(preview.warnings, 'warning', SHARES.warnings, listItem);
  const pools = room.take(preview.pools, 'pool', SHARES.callouts, poolBlock);
  const stacks = room.take(
    others,
    'folder',
    SHARES.callouts,
    ({ folder }) => `### Other objects in ${code(folder)}`,
    SECTION_BYTES,
  );
  const plans = room.take(
    graphs.filter(isTouched),
    'graph section',
    SHARES.plans,
    (graph) => planBlock(graph, named),
    SECTION_BYTES,
  );
  const sections = [...plans, ...stacks];
  const diffs = room.take(byWorth(sections.flatMap(([owner]) => owner.diffs)), 'diff', 1, diffBlock);
  const header = '| Graph | Verdict | Because of | Lowest serving | Peak GPUs |\n| --- | --- | --- | --- | --: |';
  const blocks = [
    `## Wavegate: ${wording.previewHeadline(preview)}`,
    ...ifAny(rows, (lines) => [header, ...lines].join('\n')),
    ...ifAny(errors, (lines) => ['**The merge result cannot be rolled out:**', '', ...lines].join('\n')),
    ...ifAny(callouts, (lines) => ['> [!WARNING]', '>', ...lines].join('\n')),
    ...pools.values(),
    ...cutNotice(room),
    ...sections.flatMap(([owner, block]) => [block, ...diffSection(owner.diffs, diffs)]),
    ...ifAny(warnings, (lines) => folded(counted(preview.warnings.length, 'new warning'), [lines.join('\n')])),
    `<sub>Merging ${shortId(head)} into ${shortId(base)}. Steps are projected for pods that all become ready.</sub>`,
  ];
  return `${blocks.join('\n\n')}\n`;
}
