import { join } from 'node:path';
import { adoptionOf, type Adoption, type AdoptionInput } from '../../generators/adopt/adoption.js';
import { generationIdOf } from '../../generators/adopt/generations.js';
import { liveGraphOf, type LiveGraph } from '../../generators/adopt/live-graph.js';
import { Diagnostics, InputError, type Diagnostic } from '../../generators/base/diagnostics.js';
import { distinctBy, isEmpty } from '../../generators/base/records.js';
import { LEDGER_FOLDER, type Config } from '../../generators/config/config.js';
import { isGraphDocument, namespacedName, type Manifest, type ObjectName } from '../../generators/kube/manifest.js';
import { GenerationId, type Ledger } from '../../generators/ledger/ledger.js';
import { buildProject, type Project, type ProjectGraph } from '../../generators/project/project.js';
import { renderProject } from '../../generators/render/render-project.js';
import type { Cluster } from '../cluster/client.js';
import { asReadFromChart } from '../folder/chart-version.js';
import { graphsWithLedgers, readLedgers } from '../folder/ledger-store.js';
import {
  adviceOnEmpty,
  checkFlagsAgainstFile,
  configWithFlags,
  type LoadedProject,
  type LoadOptions,
} from '../folder/load-project.js';
import { readSource, type SourceFiles } from '../folder/read-source.js';
import { isNamed, selectGraphs } from '../folder/select-graphs.js';
import type { LedgerHistory } from './history.js';
import { readNamespace } from './namespace-objects.js';

export interface AdoptionOptions extends LoadOptions {
  readonly graph?: string[];
  /** The folder is one of many, so it need not have the graphs that are named, nor any that runs. */
  readonly recursive?: boolean;
  /** Whether a missing wavegate.yaml will be written, and so can take on the operator's settings. */
  readonly writesConfig: boolean;
}

export interface AdoptionPlan {
  /** Built with no ledgers, which may be unreadable or for another backend. */
  readonly project: LoadedProject;
  readonly adoptions: readonly Adoption[];
  /** The graphs that the cluster has nothing of. */
  readonly absent: readonly ObjectName[];
  /** What is wrong with the ledgers as they are. */
  readonly ledgerFaults: readonly Diagnostic[];
}

function graphNamed(text: string): ObjectName[] {
  const at = text.indexOf('/');
  return at > 0 ? [{ namespace: text.slice(0, at), name: text.slice(at + 1) }] : [];
}

/** A graph that is in neither the source nor the ledgers counts only if it is named: it may be another folder's. */
function graphsOf(
  project: Project,
  recorded: readonly ObjectName[],
  ledgers: readonly Ledger[],
  { graph: names, recursive }: AdoptionOptions,
): readonly ProjectGraph[] {
  const named = recursive ? [] : (names ?? []).flatMap(graphNamed);
  const graphs = distinctBy([...named, ...recorded, ...project.graphs], namespacedName);
  const here = recursive ? names?.filter((name) => graphs.some((graph) => isNamed(graph, name))) : names;
  return selectGraphs(graphs, here).map((graph) => ({
    ...graph,
    ledger: ledgers.find((ledger) => namespacedName(ledger) === namespacedName(graph)),
  }));
}

async function readLive(
  cluster: Cluster,
  graphs: readonly ProjectGraph[],
  { documents }: SourceFiles,
): Promise<Map<string, LiveGraph>> {
  const written = documents.map(({ manifest }) => manifest).filter(isGraphDocument);
  const hasAdapters = graphs.some(({ source }) => !isEmpty(source?.scalable ?? {}));
  const byNamespace = new Map<string, Manifest[]>();
  for (const namespace of new Set(graphs.map((graph) => graph.namespace))) {
    byNamespace.set(namespace, await readNamespace(cluster, namespace, written, hasAdapters));
  }
  const lives = graphs.map((graph) => liveGraphOf(graph, byNamespace.get(graph.namespace) ?? []));
  const present = lives.filter(({ dgd, sequenceConfigMap, workers }) => dgd ?? sequenceConfigMap ?? workers[0]);
  return new Map(present.map((live) => [namespacedName(live), live]));
}

function adoptAll(inputs: readonly AdoptionInput[]): Adoption[] {
  const diagnostics = new Diagnostics();
  const adoptions = inputs.flatMap((input) => diagnostics.attempt(() => adoptionOf(input)) ?? []);
  diagnostics.throwErrors();
  return adoptions;
}

function withInjected(config: Config, adoptions: readonly Adoption[]): Config {
  const injected = adoptions.flatMap(({ running }) => running?.injected ?? []);
  const env = Object.fromEntries(injected.flatMap((each) => Object.entries(each.env)));
  return { ...config, env, imagePullSecrets: [...new Set(injected.flatMap((each) => each.imagePullSecrets))] };
}

function build({ documents, faults }: SourceFiles, config: Config, ledgers: readonly Ledger[] = []): Project {
  return buildProject({ config, documents, ledgers }, new Diagnostics(faults));
}

function readerOfLiveDgd({ chart, documents }: SourceFiles, { source }: ProjectGraph): AdoptionInput['asSource'] {
  const files = new Set(chart?.texts.map(({ file }) => file));
  if (!chart || !source || !files.has(source.origin.file)) return undefined;
  const ofChart = documents.filter(({ origin }) => files.has(origin.file));
  return (dgd) => asReadFromChart(dgd, ofChart, chart.withSteadyChecksums);
}

async function readInputs(
  project: LoadedProject,
  graphs: readonly ProjectGraph[],
  cluster: Cluster,
  history: LedgerHistory,
): Promise<AdoptionInput[]> {
  const { source } = project;
  const lives = await readLive(cluster, graphs, source);
  const committed = JSON.stringify([source.config, source.documents.map(({ manifest }) => manifest)]);
  const inputs: AdoptionInput[] = [];
  for (const graph of graphs) {
    const live = lives.get(namespacedName(graph));
    if (!live) continue;
    const ids = new Set(live.workers.map(generationIdOf).filter((id) => GenerationId.safeParse(id).success));
    const asSource = readerOfLiveDgd(source, graph);
    inputs.push({ project, graph, live, committed, asSource, history: await history.of(graph, [...ids]) });
  }
  return inputs;
}

/** A new wavegate.yaml takes on what the operator added to the pods, which changes what the source asks for. */
function withOperatorsSettings(
  plain: LoadedProject,
  adoptions: readonly Adoption[],
): Pick<AdoptionPlan, 'project' | 'adoptions'> {
  const project = { ...plain, ...build(plain.source, withInjected(plain.config, adoptions)) };
  const graphs = new Map(project.graphs.map((graph) => [namespacedName(graph), graph]));
  const inputs = adoptions.map(({ graph, live, committed, asSource, history }) => {
    return { project, graph: graphs.get(namespacedName(graph)) ?? graph, live, committed, asSource, history };
  });
  return { project, adoptions: adoptAll(inputs) };
}

/** Reads the source, the ledgers, Git's history and the cluster, and works out each graph's ledger. It changes nothing. */
export async function planAdoption(
  path: string,
  cluster: Cluster,
  history: LedgerHistory,
  options: AdoptionOptions,
): Promise<AdoptionPlan> {
  const source = readSource(path, options);
  const config = configWithFlags(source.config, options);
  const writesConfig = options.writesConfig && !source.configOrigin;
  if (!writesConfig) checkFlagsAgainstFile(config, source);
  const plain = { ...build(source, config), path, source, ledgerDir: join(source.folder, LEDGER_FOLDER) };

  const unreadable = new Diagnostics();
  const ledgers = readLedgers(plain.ledgerDir, options, unreadable);
  new Diagnostics(unreadable.errors.filter(({ isFromNewerRelease }) => isFromNewerRelease)).throwErrors();
  const recorded = graphsWithLedgers(plain.ledgerDir);
  const graphs = graphsOf(plain, recorded, ledgers, options);
  if (graphs.length === 0 && !options.recursive)
    throw new InputError(`${path} holds no DynamoGraphDeployment: ${adviceOnEmpty(source, path, options.cwd)}`);

  const found = adoptAll(await readInputs(plain, graphs, cluster, history));
  if (found.length === 0) {
    if (options.recursive) return { project: plain, adoptions: [], absent: graphs, ledgerFaults: [] };
    throw new InputError(
      `this cluster runs nothing of ${graphs.map(namespacedName).join(', ')}: check the context and the namespace, or run \`wavegate init\` for a new graph`,
    );
  }
  // Were there a ledger already, new settings would start a rollout of its graph.
  const { project, adoptions } =
    writesConfig && recorded.length === 0 ? withOperatorsSettings(plain, found) : { project: plain, adoptions: found };
  const after = distinctBy([...ledgers, ...adoptions.map(({ ledger }) => ledger)], namespacedName);
  if (after.length < distinctBy([...after, ...recorded], namespacedName).length) unreadable.throwErrors();
  // Nothing is detached or recorded that could not be rendered afterwards.
  renderProject(build(source, project.config, after));
  const absent = graphs.filter(
    (graph) => !found.some((adoption) => namespacedName(adoption.graph) === namespacedName(graph)),
  );
  return { project, adoptions, absent, ledgerFaults: unreadable.errors };
}
