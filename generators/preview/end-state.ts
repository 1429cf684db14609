import type { Syncer } from '../config/config.js';
import { GRAPH_LABEL, sequenceConfigMapName } from '../kube/keys.js';
import { isGraphDocument, namespacedName, type Manifest } from '../kube/manifest.js';
import { firstInstall } from '../planner/next-step.js';
import { askedGoal } from '../project/rollout.js';
import { renderedRecipeOf, renderFolder, type ProjectWithRecipe } from '../render/output.js';
import { isProgressConfigMap } from '../syncer/progress.js';

/** What a folder renders once all its rollouts have ended. Comparing these leaves out steps that the ledger is at. */
export interface EndState {
  readonly project: ProjectWithRecipe;
  /** By graph. */
  readonly owned: ReadonlyMap<string, Manifest[]>;
  readonly unowned: readonly Manifest[];
}

/** Any will do, as long as both sides of a comparison use the same. */
const OUT_PATH = 'rendered';

/** Throws whatever `render` would. */
export function renderEndState(project: ProjectWithRecipe, syncer: Syncer): EndState {
  const released = { ...project, ...project.onceReleased };
  const graphs = released.graphs.filter(({ source }) => source);
  const recipe = renderedRecipeOf(project);
  const { manifests, subfolders = {} } = renderFolder(
    { ...released, graphs, recipe },
    { syncer, outPath: OUT_PATH, stateOf: (graph) => firstInstall(askedGoal(graph, project.config)) },
  );
  const owned = new Map(graphs.map((graph): [string, Manifest[]] => [namespacedName(graph), []]));
  const unowned: Manifest[] = [];
  for (const manifest of [manifests, ...Object.values(subfolders)].flat()) {
    const { kind, metadata } = manifest;
    const name = isGraphDocument(manifest) ? metadata.name : (metadata.labels?.[GRAPH_LABEL] ?? '');
    const isAnchor = kind === 'ConfigMap' && metadata.name === sequenceConfigMapName(name);
    if (!isAnchor && !isProgressConfigMap(manifest))
      (owned.get(namespacedName({ namespace: metadata.namespace ?? '', name })) ?? unowned).push(manifest);
  }
  return { project, owned, unowned };
}
