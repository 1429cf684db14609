// The library. What is exported here is kept stable, so its results are copied out of the internal types field by field.
import type * as z from 'zod';
import { Diagnostics, formatDiagnostic, InputError, parseWith } from './base/diagnostics.js';
import { Config, Syncer } from './config/config.js';
import { parseObject, parseSettings } from './kube/blanks.js';
import type { Manifest } from './kube/manifest.js';
import type { Ledger } from './ledger/ledger.js';
import { planGraph, refuseImpossibleBudgets } from './plan/plan-graph.js';
import { desiredGenerationId } from './project/desired-generation.js';
import { buildProject, type Project } from './project/project.js';
import { firstLedger } from './project/rollout.js';
import { renderProject } from './render/render-project.js';

export { InputError, type Manifest };

export interface Source {
  /** Parsed DynamoGraphDeployments, and the Kubernetes objects beside them. */
  readonly documents: readonly unknown[];
  /** What wavegate.yaml would hold. A recipe or a chart is read from files, so it needs the command. */
  readonly config?: Omit<z.input<typeof Config>, 'recipe' | 'helm'>;
}

export interface Rendered {
  /** In wave order. */
  readonly manifests: Manifest[];
  readonly warnings: string[];
}

export interface GraphHash {
  readonly name: string;
  readonly namespace: string;
  readonly generation: string;
}

export interface GraphPlan {
  readonly name: string;
  readonly namespace: string;
  readonly verdict: 'install' | 'unchanged' | 'rescale' | 'rollout' | 'remove';
  /** The fields that restart the workers. */
  readonly causes: { readonly field: string; readonly before?: unknown; readonly after?: unknown }[];
  /** One for each commit, with the replicas that serve, by role, and the GPUs held just after it. */
  readonly steps: { readonly summary: string; readonly serving: Record<string, number>; readonly gpus: number }[];
  /** Whether some step leaves the graph unable to answer. Absent if Wavegate takes no steps for it. */
  readonly downtime?: boolean;
}

const LibraryConfig = Config.omit({ recipe: true, helm: true });

function projectOf(source: Source, ledgers: readonly Ledger[] = []): Project {
  const diagnostics = new Diagnostics();
  const config = diagnostics.attempt(() =>
    parseSettings(LibraryConfig, source.config ?? {}, { file: 'config' }, diagnostics),
  );
  const documents = source.documents.flatMap((value, index) => {
    const origin = { file: `documents[${index}]` };
    const manifest = diagnostics.attempt(() => parseObject(value, origin, diagnostics));
    return manifest ? [{ manifest, origin }] : [];
  });
  const project = buildProject({ config: config ?? Config.parse({}), documents, ledgers }, diagnostics);
  refuseImpossibleBudgets(project, project.graphs);
  return project;
}

/** The manifests of a first install. Later steps come from a ledger in Git, which the command reads. */
export function render(source: Source, options: { readonly syncer?: Syncer } = {}): Rendered {
  const syncer = parseWith(Syncer.optional(), options.syncer, { file: 'syncer' });
  const project = projectOf(source);
  if (project.graphs.length === 0) throw new InputError('documents: holds no DynamoGraphDeployment');
  return { manifests: renderProject(project, { syncer }), warnings: project.warnings.map(formatDiagnostic) };
}

/** Each graph's generation id. Its workers restart when, and only when, the id changes. */
export function hash(source: Source): GraphHash[] {
  return projectOf(source).graphs.flatMap((graph) => {
    const generation = desiredGenerationId(graph);
    return generation === null ? [] : [{ name: graph.name, namespace: graph.namespace, generation }];
  });
}

/** What going from `before`, fully rolled out, to `after` does to each graph, if every pod becomes ready. */
export function plan(before: Source, after: Source): GraphPlan[] {
  const running = projectOf(before);
  const ledgers = running.graphs.map((graph) => firstLedger(running, graph));
  const project = projectOf(after, ledgers);
  return project.graphs.map((graph) => {
    // The caller gives both sides, so a graph that `after` lacks was taken out.
    const absence = graph.absence && ({ kind: 'deleted' } as const);
    const { name, namespace, verdict, causes, projection } = planGraph(project, { ...graph, absence });
    const steps = (projection?.steps ?? []).map(({ summary, serving, gpus }) => ({ summary, serving, gpus }));
    return {
      name,
      namespace,
      verdict: verdict === 'held' ? 'remove' : verdict,
      causes: [...causes],
      steps,
      downtime: projection?.downtime,
    };
  });
}
