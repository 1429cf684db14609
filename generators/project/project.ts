import { Diagnostics, type Diagnostic, type Origin } from '../base/diagnostics.js';
import { sortedBy } from '../base/records.js';
import { CONFIG_FILE, type Config } from '../config/config.js';
import type { Group } from '../config/fleet-config.js';
import { isGraphDocument, namespacedName, type ObjectName, type SourceDocument } from '../kube/manifest.js';
import { lacksNamespace, withNamespace } from '../kube/namespaces.js';
import { warnOfPlaceholders } from '../kube/placeholders.js';
import type { Taint } from '../kube/taint.js';
import type { Custody, Generation, Ledger } from '../ledger/ledger.js';
import { autoscalersIn } from '../workloads/autoscalers.js';
import { hold, holdMessage, recordedAbsence, type Absence } from './absence.js';
import { keepingAdoptedConfigMaps, keepingAdoptedFrontends } from './adopted-objects.js';
import { freeingFrontends } from './autoscaled-frontends.js';
import { atRecordedCounts, autoscaledOf } from './autoscaling.js';
import { claimWarnings } from './claim-edits.js';
import { compileGraphs } from './compile.js';
import type { CompiledGraph } from './compiled-graph.js';
import { envelopesFrom } from './config-map-copies.js';
import { desiredGenerationId, isRecorded, isRejected } from './desired-generation.js';
import { checkFrontendSecrets, holdingFrontends } from './frontends.js';
import { checkPassthrough } from './passthrough.js';
import { rollerOf } from './roller.js';
import { skewWarnings } from './version-skew.js';

/** Another folder's ledger of the same graph. */
export interface Twin {
  readonly folder: string;
  readonly custody?: Custody;
  readonly generationIds: readonly string[];
  /** Whether that folder's source has the graph. */
  readonly builds: boolean;
}

/** What the rest of the repository and its history say of a ledger. */
export interface LedgerProvenance {
  readonly twins: readonly Twin[];
  /** The folder that it was copied from. */
  readonly copyOf?: string;
  /** The source lacks the graph, and has never had it. */
  readonly wasNeverBuilt: boolean;
}

/** At least one of `source` and `ledger` is there. */
export interface ProjectGraph extends ObjectName {
  /** Absent once the graph has left the source. */
  readonly source?: CompiledGraph;
  /** Absent until the graph is first recorded. */
  readonly ledger?: Ledger;
  /** Present just when `source` is absent. */
  readonly absence?: Absence;
  /** Absent where Git was not asked, as in `render`. */
  readonly provenance?: LedgerProvenance;
}

/** One folder's source and ledgers, checked and paired up. */
export interface Project {
  readonly config: Config;
  /** Whether any of `config` was written in a file. */
  readonly hasSettings: boolean;
  /** By namespace, then name. */
  readonly graphs: readonly ProjectGraph[];
  /** The source's objects other than DGDs. */
  readonly passthrough: readonly SourceDocument[];
  /** What keeps workloads off a node until the folder's recipe has tuned it. */
  readonly gateTaints: readonly Taint[];
  readonly warnings: readonly Diagnostic[];
  /** Present while frontends are held back: what the source alone gives. */
  readonly onceReleased?: Pick<Project, 'graphs' | 'passthrough'>;
}

/** A project, and where it is. */
export interface FolderProject extends Project {
  /** From the top of the repository, for a command that commits. Otherwise as the user gave it. */
  readonly path: string;
  /** Where its rendered output is committed, if it is. */
  readonly outPath?: string;
  /** Of the fleet file. */
  readonly group?: Group;
}

export interface ProjectInput {
  readonly config: Config;
  readonly documents: readonly SourceDocument[];
  /** The keys of `config` that someone wrote. Absent if it is not known. */
  readonly writtenKeys?: readonly string[];
  readonly configOrigin?: Origin;
  readonly ledgers?: readonly Ledger[];
  readonly gateTaints?: readonly Taint[];
}

function checkHandover(graph: ProjectGraph, diagnostics: Diagnostics): void {
  const recorded = graph.ledger?.generations.at(-1)?.target;
  if (!graph.source || !recorded) return;
  const { origin, target } = graph.source;
  if ((recorded === 'operator') === (target === 'operator')) return;
  const message =
    `graph ${namespacedName(graph)} is recorded on target ${recorded}, and moving it to ${target} would restart every worker: ` +
    `keep it on ${recorded}, or hand it over as docs/adopting.md describes`;
  diagnostics.error({ origin, path: ['metadata', 'name'], message });
}

export function holdWarnings({ graphs }: Project): Diagnostic[] {
  return graphs.flatMap((graph) =>
    graph.absence?.kind === 'held'
      ? [{ message: `graph ${namespacedName(graph)}: ${holdMessage(graph, graph.absence)}` }]
      : [],
  );
}

/** Without `autoscaling` such a graph renders as a DGD, and nothing here tells whether one is running. */
export function handoverFault(graph: ProjectGraph, config: Config): Diagnostic | undefined {
  if (graph.ledger || !autoscaledOf(graph.source, config)) return undefined;
  const message = `graph ${namespacedName(graph)} is autoscaled and not recorded. If Dynamo's operator runs it, a sync would prune its DGD and every worker: run \`wavegate adopt --detach\`. If it is new, run \`wavegate init\``;
  return { origin: graph.source?.origin, path: ['metadata', 'name'], message };
}

/** Where the ledger is behind the source. */
export function ledgerWarnings({ graphs }: Project): Diagnostic[] {
  return graphs.flatMap((graph) => {
    if (!graph.source || rollerOf(graph).delegate || isRecorded(graph) || isRejected(graph)) return [];
    const message = graph.ledger
      ? `generation ${desiredGenerationId(graph)} of graph ${namespacedName(graph)} is left out until \`wavegate advance\` records it`
      : `graph ${namespacedName(graph)} is not recorded, so an edit would start all its workers anew at once: run \`wavegate init\` and commit`;
    return [{ origin: { file: graph.source.origin.file }, message }];
  });
}

/** A recorded graph whose namespace nothing names any more would otherwise be installed a second time, in the default. */
function withoutFallenGraphs(graphs: readonly ProjectGraph[], input: ProjectInput): readonly ProjectGraph[] {
  const held = graphs.filter(({ absence }) => absence?.kind === 'held' && !absence.remedy);
  if (held.length === 0 || (input.writtenKeys?.includes('namespace') ?? true)) return graphs;
  const fallen = new Set(
    input.documents
      .filter(({ manifest }) => isGraphDocument(manifest) && lacksNamespace(manifest))
      .map(({ manifest }) => manifest.metadata.name)
      .filter((name) => held.some((graph) => graph.name === name)),
  );
  const absence = hold(`neither its DGD nor a ${CONFIG_FILE} names its namespace`);
  return graphs
    .filter(({ name, namespace, ledger }) => ledger || !fallen.has(name) || namespace !== input.config.namespace)
    .map((graph) => (held.includes(graph) && fallen.has(graph.name) ? { ...graph, absence } : graph));
}

/** The defaults would take `env` and pull secrets from every pod, and lift the budgets. */
const SETTINGS_LOST = hold(
  `${CONFIG_FILE} was deleted or emptied`,
  'Restore that file, or write `version: 1` in it to go on with the defaults.',
);

/** Throws an InputError with every fault, including those that `diagnostics` already holds. */
export function buildProject(input: ProjectInput, diagnostics: Diagnostics = new Diagnostics()): Project {
  const { config, gateTaints = [] } = input;
  const hasSettings = input.writtenKeys?.length !== 0;
  const documents = input.documents.map(({ manifest, origin }) => ({
    manifest: withNamespace(manifest, config.namespace),
    origin,
  }));
  const withEnvelopes = envelopesFrom(documents);
  const ledgers = (input.ledgers ?? []).map((ledger) => ({
    ...ledger,
    generations: ledger.generations.map((generation) => withEnvelopes(ledger, generation)),
  }));
  const byKey = new Map<string, ProjectGraph>(
    ledgers.map((ledger) => [
      namespacedName(ledger),
      { namespace: ledger.namespace, name: ledger.name, ledger, absence: recordedAbsence(ledger) },
    ]),
  );
  const recordedGenerations = (namespace: string, name: string): readonly Generation[] =>
    byKey.get(namespacedName({ namespace, name }))?.ledger?.generations ?? [];
  const newestOf = (namespace: string, name: string): Generation | undefined =>
    recordedGenerations(namespace, name).at(-1);
  const sources = compileGraphs(documents, config, diagnostics, {
    gateTaints,
    configOrigin: input.configOrigin,
    recordedGenerations,
    recordedTarget: (namespace, name) => newestOf(namespace, name)?.target,
    recordedRoles: (namespace, name) => Object.keys(newestOf(namespace, name)?.roles ?? {}),
  });
  const autoscalers = config.autoscaling ? autoscalersIn(documents) : [];
  for (const compiled of sources) {
    const source = { ...compiled, freeze: (id: string) => withEnvelopes(compiled, compiled.freeze(id)) };
    const { namespace, name } = source;
    const ledger = byKey.get(namespacedName(source))?.ledger;
    if (ledger) for (const warning of claimWarnings(source, ledger)) diagnostics.warn(warning);
    const isHeld = !hasSettings && ledger?.custody?.hasSettings;
    const counted = freeingFrontends(atRecordedCounts(source, ledger, config), ledger, autoscalers);
    const found = isHeld ? { absence: SETTINGS_LOST } : { source: keepingAdoptedFrontends(counted, ledger) };
    byKey.set(namespacedName(source), { namespace, name, ledger, ...found });
  }
  const joined = withoutFallenGraphs(sortedBy([...byKey.values()], namespacedName), input);
  const others = documents.filter(({ manifest }) => !isGraphDocument(manifest));
  const released = { graphs: joined, passthrough: keepingAdoptedConfigMaps(others, ledgers) };
  const { graphs, passthrough, onceReleased } = holdingFrontends(released, config);
  for (const graph of graphs) {
    checkHandover(graph, diagnostics);
    checkFrontendSecrets(graph, passthrough, diagnostics);
    for (const warning of skewWarnings(graph)) diagnostics.warn(warning);
  }
  checkPassthrough(passthrough, graphs.length > 0 || passthrough.length < documents.length, diagnostics);
  warnOfPlaceholders(documents, diagnostics);
  diagnostics.throwErrors();
  return { config, hasSettings, graphs, passthrough, gateTaints, warnings: diagnostics.warnings, onceReleased };
}
