import { withoutUndefined } from '../base/records.js';
import { gpusHeldBy } from '../graph/claimed-gpus.js';
import { withConfigMapsRenamed, type ConfigMapContents } from '../graph/config-maps.js';
import { workersOf, type Graph } from '../graph/model.js';
import { configMapCopyName } from '../graph/names.js';
import { needsOf } from '../graph/needs.js';
import { WORKER_HASH_LABEL } from '../kube/keys.js';
import { CONFIG_MAP } from '../kube/kinds.js';
import { kindAndName, type Manifest } from '../kube/manifest.js';
import type { FrozenRole, Generation } from '../ledger/ledger.js';
import { renderComponent } from './component.js';
import { graphObject } from './context.js';
import { withKvTransfer } from './kv-transfer.js';

/** Renders the workers as the generation `id`. Their counts are the ledger's, so they start at 0 and have no budgets. */
export function renderGeneration(
  graph: Graph,
  configMaps: ConfigMapContents,
  id: string,
  deadlineSeconds: number,
): Pick<Generation, 'roles' | 'objects' | 'needs'> {
  const { settings } = graph;
  const copyNames = new Map<string, string>();
  const objects: Manifest[] = [];
  for (const [name, content] of configMaps) {
    const copy = graphObject(CONFIG_MAP, configMapCopyName(settings.name, name, id), settings, content);
    copy.metadata.labels = { ...copy.metadata.labels, [WORKER_HASH_LABEL]: id };
    copyNames.set(name, copy.metadata.name);
    objects.push(copy);
  }
  const common = { replicas: 0, budgetAnnotations: {}, graph: settings, id, deadlineSeconds };
  const roles: Record<string, FrozenRole> = {};
  for (const worker of workersOf(graph)) {
    const spec = withKvTransfer(withConfigMapsRenamed(worker.spec, copyNames));
    const rendered = renderComponent({ ...worker, ...common, spec });
    roles[worker.name] = {
      gpus: gpusHeldBy(worker),
      podsPerReplica: spec.nodeCount ?? 1,
      workload: withoutUndefined(rendered.workload),
    };
    objects.push(...rendered.objects);
  }
  const needs = new Set(Object.values(roles).flatMap(({ workload }) => needsOf(workload)));
  for (const object of objects) needs.delete(kindAndName(object));
  return { roles, objects: objects.map(withoutUndefined), needs: [...needs].sort() };
}
