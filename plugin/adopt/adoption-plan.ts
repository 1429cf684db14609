import { join } from 'node:path';
import { adoptionOf, type Adoption, type AdoptionInput } from '../../generators/adopt/adoption.js';
import { generationIdOf } from '../../generators/adopt/generations.js';
import { liveGraphOf, type LiveGraph } from '../../generators/adopt/live-graph.js';
import { Diagnostics, InputError, parseWith, type Diagnostic } from '../../generators/base/diagnostics.js';
import { distinctBy } from '../../generators/base/records.js';
import {
  CONFIG_FILE,
  LEDGER_FOLDER,
  NamespaceName,
  type Config,
  type Backend,
} from '../../generators/config/config.js';
import { isGraphDocument, type Manifest } from '../../generators/kube/manifest.js';
import { namespacedName, type ObjectName } from '../../generators/kube/object-name.js';
import { GenerationId } from '../../generators/ledger/generation.js';
import type { Ledger } from '../../generators/ledger/ledger.js';
import { buildProject, type Project, type ProjectGraph } from '../../generators/project/project.js';
import { renderProject } from '../../generators/render/render-project.js';
import type { Cluster } from '../cluster/client.js';
import { graphsWithLedgers, readLedgers } from '../folder/ledger-store.js';
import { readSource, type SourceFiles } from '../folder/read-source.js';
import { selectGraphs } from '../folder/select-graphs.js';
import type { FileScope } from '../system/files.js';
import type { LedgerHistory } from './history.js';
import { readNamespace } from './namespace-objects.js';

export interface AdoptionOptions extends FileScope {
  readonly graph?: string[];
  readonly target?: Backend;
  readonly namespace?: string;
  /** Whether a missing wavegate.yaml will be written, and so can take on the operator's settings. */
  readonly writesConfig: boolean;
}

export interface AdoptionPlan {
  readonly source: SourceFiles;
  readonly ledgerDir: string;
  readonly project: Project;
  readonly adoptions: readonly Adoption[];
  /** The graphs that the cluster has nothing of. */
  readonly absent: readonly ObjectName[];
  /** What is wrong with the ledgers as they are. */
  readonly ledgerFaults: readonly Diagnostic[];
}

function configOf({ config, configOrigin }: SourceFiles, options: AdoptionOptions): Config {
  const { target = config.target, namespace = config.namespace } = options;
  if ((configOrigin || !options.writesConfig) && (target !== config.target || namespace !== config.namespace)) {
    throw new InputError(`--target and --namespace only go into a new ${CONFIG_FILE}: set them in that file instead`);
  }
  return { ...config, target, namespace: parseWith(NamespaceName, namespace, { file: '--namespace' }) };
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
  names?: string[],
): readonly ProjectGraph[] {
  const all = [...(names ?? []).flatMap(graphNamed), ...recorded, ...project.graphs];
  const graphs = distinctBy(all, namespacedName);
  return selectGraphs(graphs, names).map((graph) => ({
    ...graph,
    ledger: ledgers.find((ledger) => namespacedName(ledger) === namespacedName(graph)),
  }));
}

async function readLive(
  cluster: Cluster,
  graphs: readonly ObjectName[],
  { documents }: SourceFiles,
): Promise<Map<string, LiveGraph>> {
  const written = documents.map(({ manifest }) => manifest).filter(isGraphDocument);
  const byNamespace = new Map<string, Manifest[]>();
  for (const namespace of new Set(graphs.map((graph) => graph.namespace))) {
    byNamespace.set(namespace, await readNamespace(cluster, namespace, written));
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

/** Reads the source, the ledgers, Git's history and the cluster, and works out each graph's ledger. It changes nothing. */
export async function planAdoption(
  path: string,
  cluster: Cluster,
  history: LedgerHistory,
  options: AdoptionOptions,
): Promise<AdoptionPlan> {
  const source = readSource(path, options);
  const { documents } = source;
  function projectWith(config: Config, ledgers: readonly Ledger[] = []): Project {
    const diagnostics = new Diagnostics();
    for (const diagnostic of source.faults) diagnostics.error(diagnostic);
    return buildProject({ config, documents, ledgers }, diagnostics);
  }
  let project = projectWith(configOf(source, options));

  const ledgerDir = join(source.folder, LEDGER_FOLDER);
  const unreadable = new Diagnostics();
  const ledgers = readLedgers(ledgerDir, options, unreadable);
  const fromNewerRelease = unreadable.errors.filter(({ path: field }) =>
    /^(format|scheme)$/.test(String(field?.at(-1))),
  );
  if (fromNewerRelease.some(({ message }) => message.includes('newer'))) throw new InputError(fromNewerRelease);
  const recorded = graphsWithLedgers(ledgerDir);
  const graphs = graphsOf(project, recorded, ledgers, options.graph);
  if (graphs.length === 0)
    throw new InputError(`${path} holds no DynamoGraphDeployment: add one, or give another path`);

  const lives = await readLive(cluster, graphs, source);
  if (lives.size === 0) {
    const names = graphs.map(namespacedName).join(', ');
    throw new InputError(
      `this cluster runs nothing of ${names}: check the context and the namespace, or run \`wavegate init\` for a new graph`,
    );
  }
  const committed = JSON.stringify([source.config, documents.map(({ manifest }) => manifest)]);
  const inputs: AdoptionInput[] = [];
  for (const graph of graphs) {
    const live = lives.get(namespacedName(graph));
    if (!live) continue;
    const ids = new Set(live.workers.map(generationIdOf).filter((id) => GenerationId.safeParse(id).success));
    inputs.push({ project, graph, live, committed, history: await history.of(graph, [...ids]) });
  }
  let adoptions = adoptAll(inputs);
  // Were there a ledger already, new settings would start a rollout of its graph.
  if (!source.configOrigin && options.writesConfig && recorded.length === 0) {
    project = projectWith(withInjected(project.config, adoptions));
    const sources = new Map(project.graphs.map((graph) => [namespacedName(graph), graph]));
    adoptions = adoptAll(
      inputs.map((input) => ({ ...input, project, graph: sources.get(namespacedName(input.graph)) ?? input.graph })),
    );
  }

  const after = new Map(
    [...ledgers, ...adoptions.map(({ ledger }) => ledger)].map((ledger) => [namespacedName(ledger), ledger]),
  );
  if (recorded.some((graph) => !after.has(namespacedName(graph)))) unreadable.throwErrors();
  // Nothing is detached or recorded that could not be rendered afterwards.
  renderProject(projectWith(project.config, [...after.values()]));
  const absent = graphs.filter((graph) => !lives.has(namespacedName(graph)));
  return { source, ledgerDir, project, adoptions, absent, ledgerFaults: unreadable.errors };
}
