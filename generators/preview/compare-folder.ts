import { formatDiagnostic } from '../base/diagnostics.js';
import type { Group } from '../config/fleet-config.js';
import { namespacedName } from '../kube/manifest.js';
import { ledgerFolderName, STATE_FILE } from '../ledger/ledger-files.js';
import { compareGraph } from './compare-graph.js';
import { gateNotes } from '../policy/gates.js';
import { changedPairs, diffOf } from './diff-objects.js';
import type { EndState } from './end-state.js';
import type { GraphChange } from './graph-change.js';
import { salvage, type Remains, type Written } from './salvage.js';
import type { Callout, FolderPreview, GraphPreview } from './report.js';
import { Secrets } from './secrets.js';
import { stackCallouts } from './stack-callouts.js';

/** A folder on one side of the change. With neither an outcome nor errors, it does not exist there. */
export interface Side {
  readonly outcome?: EndState;
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
  /** All that was read, even from a broken folder, to find secret values in. */
  readonly content: unknown;
  readonly written?: Written;
  /** Present if it is broken, and its ledgers are not. */
  readonly remains?: Remains;
}

export interface FolderComparison {
  readonly path: string;
  readonly group?: Group;
  readonly before: Side;
  /** The merge result, with the base's ledger. */
  readonly after: Side;
  /** The ledger's files that the change itself touches. */
  readonly ledgerEdits: readonly { readonly file: string; readonly added: boolean; readonly deleted: boolean }[];
}

function ledgerCallouts({ path, ledgerEdits }: FolderComparison): Callout[] {
  if (ledgerEdits.length === 0) return [];
  const movesLedger = ledgerEdits.some(({ added }) => !added);
  const message = movesLedger
    ? "has its ledger edited, which can stop running workers. This preview uses the base's ledger. To roll back or to promote, change the source alone."
    : 'gains ledger files. That is right only if `wavegate init` or `adopt` wrote them.';
  return [{ kind: 'ledger', subject: path, message, details: ledgerEdits.map(({ file }) => file), movesLedger }];
}

function graphChanges({ path, before, after, ledgerEdits }: FolderComparison): GraphChange[] {
  const changes = new Map<string, GraphChange>();
  const baseBroken = before.errors.length > 0;
  for (const [side, outcome] of [
    ['before', before.outcome],
    ['after', after.outcome],
  ] as const) {
    for (const graph of outcome?.project.graphs ?? []) {
      const { namespace, name } = graph;
      const stateFile = `/${ledgerFolderName(graph)}/${STATE_FILE}`;
      const losesLedger = ledgerEdits.some(({ file, deleted }) => deleted && file.endsWith(stateFile));
      const change = changes.get(namespacedName(graph)) ?? { folder: path, namespace, name, baseBroken, losesLedger };
      changes.set(namespacedName(graph), { ...change, [side]: { graph, outcome } });
    }
  }
  return [...changes.values()];
}

/** A warning that the base has too is not this change's, even if its line has moved. */
function newWarnings({ path, before, after }: FolderComparison): string[] {
  const withoutLine = (warning: string): string => warning.replace(/:\d+: /, ': ');
  const earlier = new Set(before.warnings.map(withoutLine));
  const broken = `${path}: the base does not render, so there is no diff, and verdicts rest on the ledger alone`;
  return [
    ...(before.errors.length > 0 ? [broken] : []),
    ...after.warnings.filter((warning) => !earlier.has(withoutLine(warning))),
  ];
}

function withGateNotes(preview: GraphPreview, { after, group }: FolderComparison): GraphPreview {
  const graph = after.outcome?.project.graphs.find((each) => namespacedName(each) === namespacedName(preview));
  const notes = graph && preview.verdict === 'rollout' ? gateNotes(graph, group) : [];
  return { ...preview, group: group?.name, notes: [...preview.notes, ...notes] };
}

/** What can still be told of a folder that does not render. A graph that is not found may be in a faulty file. */
function compareRemains(
  change: FolderComparison,
  secrets: Secrets,
): Pick<FolderPreview, 'graphs' | 'callouts' | 'unknown'> {
  const { before, after } = change;
  const outcome = salvage(after.written, after.remains, before.outcome && before.written, before.outcome?.project);
  const mended = { ...change, after: { ...after, outcome } };
  const isKnown = (graph: GraphChange): boolean => {
    const file = graph.after?.graph.source?.origin.file;
    return file !== undefined && !after.remains?.faultyFiles.has(file);
  };
  const changes = graphChanges(mended);
  const compared = changes.filter(isKnown).flatMap((graph) => compareGraph(graph, secrets) ?? []);
  return {
    graphs: compared.map(({ preview }) => ({ ...withGateNotes(preview, mended), provisional: true })),
    callouts: compared.flatMap(({ callouts }) => callouts),
    unknown: changes.filter((graph) => !isKnown(graph)).map(({ namespace, name }) => ({ namespace, name })),
  };
}

export function compareFolder(change: FolderComparison, secrets: Secrets): FolderPreview {
  const { path, before, after } = change;
  const hidden = (faults: readonly string[]): string[] => faults.map((text) => secrets.hideInFault(text));
  const callouts = ledgerCallouts(change);
  if (after.errors.length > 0) {
    const known = compareRemains(change, secrets);
    const errors = hidden(after.errors);
    return { ...known, path, diffs: [], callouts: [...callouts, ...known.callouts], errors, warnings: [] };
  }
  const compared = graphChanges(change).flatMap((graph) => compareGraph(graph, secrets) ?? []);
  const comparable = before.errors.length === 0;
  const pairs = comparable ? changedPairs(before.outcome?.unowned ?? [], after.outcome?.unowned ?? []) : [];
  const onNodes = stackCallouts(path, before.outcome?.project, after.outcome?.project);
  return {
    path,
    graphs: compared.map(({ preview }) => withGateNotes(preview, change)),
    diffs: pairs.flatMap((pair) => diffOf(pair, secrets)),
    callouts: [...callouts, ...compared.flatMap((graph) => graph.callouts), ...onNodes],
    errors: compared.flatMap(({ refusals }) => refusals).map(formatDiagnostic),
    warnings: hidden(newWarnings(change)),
  };
}
