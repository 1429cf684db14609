import * as z from 'zod';
import { isFields, type StringMap } from '../base/records.js';
import { gpusPerReplica } from '../graph/gpus.js';
import { Container } from '../graph/pod-schema.js';
import { dynamoContainerIn } from '../graph/sidecar-mode.js';
import { COMPONENT_LABEL, WORKER_HASH_LABEL } from '../kube/keys.js';
import { COMPONENT_DEPLOYMENT, LEADER_WORKER_SET, POD_CLIQUE_SET } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { canonicalQuantity } from '../kube/quantity.js';

const Labels = z.record(z.string(), z.string()).default({});
const PodSpec = z.object({
  containers: z.array(Container).default([]),
  initContainers: z.array(Container).default([]),
  imagePullSecrets: z.array(z.object({ name: z.string() })).default([]),
});
const Template = z.object({ metadata: z.object({ labels: Labels }).prefault({}), spec: PodSpec.prefault({}) });

const DeploymentSpec = z.object({ template: Template });
const GroupSpec = z.object({
  leaderWorkerTemplate: z.object({
    size: z.int().default(1),
    leaderTemplate: Template.optional(),
    workerTemplate: Template,
  }),
});
const CliqueSetSpec = z.object({
  template: z.object({
    cliques: z.array(z.object({ labels: Labels, spec: z.object({ replicas: z.int().default(1), podSpec: PodSpec }) })),
  }),
});
const ComponentSpec = z.object({
  podTemplate: Template.prefault({}),
  multinode: z.object({ nodeCount: z.int().default(2) }).optional(),
});
const Counts = z.object({
  spec: z.object({ replicas: z.int().default(1) }),
  status: z.object({ replicas: z.int().default(0), updatedReplicas: z.int().default(0) }).prefault({}),
});

/** `count` pods of a replica that are alike. */
export interface PodShape {
  readonly count: number;
  readonly labels: StringMap;
  readonly spec: z.infer<typeof PodSpec>;
}

function shapeOf({ metadata, spec }: z.infer<typeof Template>, count: number): PodShape {
  return { count, labels: metadata.labels, spec };
}

/** The pods of one replica of any of the four workload kinds, the leader first. */
export function podsOf({ kind, metadata, spec }: Manifest): PodShape[] {
  if (kind === LEADER_WORKER_SET.kind) {
    const { size, workerTemplate, leaderTemplate = workerTemplate } = GroupSpec.parse(spec).leaderWorkerTemplate;
    return [shapeOf(leaderTemplate, 1), shapeOf(workerTemplate, size - 1)];
  }
  if (kind === POD_CLIQUE_SET.kind) {
    const { cliques } = CliqueSetSpec.parse(spec).template;
    return cliques.map(({ labels, spec }) => ({ count: spec.replicas || 1, labels, spec: spec.podSpec }));
  }
  if (kind !== COMPONENT_DEPLOYMENT.kind) return [shapeOf(DeploymentSpec.parse(spec).template, 1)];
  const { podTemplate, multinode } = ComponentSpec.parse(spec);
  const labels = { ...podTemplate.metadata.labels, ...metadata.labels };
  return [{ count: multinode?.nodeCount ?? 1, labels, spec: podTemplate.spec }];
}

export function podLabelOf(workload: Manifest, key: string): string | undefined {
  return podsOf(workload)[0]?.labels[key];
}

export function roleOf(workload: Manifest): string {
  return podLabelOf(workload, COMPONENT_LABEL) ?? '';
}

export function podHashOf(workload: Manifest): string | null {
  return podLabelOf(workload, WORKER_HASH_LABEL) ?? null;
}

/** The name of its Service and, under the operator, of its DCD. A LeaderWorkerSet adds `-0` to that. */
export function stemOf({ kind, metadata }: Manifest): string {
  return kind === LEADER_WORKER_SET.kind ? metadata.name.replace(/-0$/, '') : metadata.name;
}

export function liveReplicas(workload: Manifest): number {
  return Counts.parse(workload).spec.replicas;
}

/** Whether pods of an earlier template remain. */
export function isUpdatingInPlace(workload: Manifest): boolean {
  const { status } = Counts.parse(workload);
  return status.updatedReplicas < status.replicas;
}

/** The variables of Dynamo's container. One that comes from elsewhere has no value. */
export function envOf(workload: Manifest): Map<string, string | undefined> {
  const [leader] = podsOf(workload);
  const env = (leader && dynamoContainerIn(leader.spec)?.env) ?? [];
  return new Map(env.map(({ name, value = '', valueFrom }) => [name, valueFrom ? undefined : value]));
}

export function sizeOf(workload: Manifest): { gpus: number; podsPerReplica: number } {
  const size = { gpus: 0, podsPerReplica: 0 };
  for (const { count, spec } of podsOf(workload)) {
    size.gpus += gpusPerReplica({ main: {}, pod: spec, nodeCount: count });
    size.podsPerReplica += count;
  }
  return size;
}

/** The API server adds defaults, drops empty values and respells quantities. */
function isWithin(wanted: unknown, live: unknown): boolean {
  if (Array.isArray(wanted)) {
    const items = Array.isArray(live) ? live : [];
    return wanted.length === items.length && wanted.every((item, at) => isWithin(item, items[at]));
  }
  if (isFields(wanted)) {
    return Object.entries(wanted).every(([key, field]) => isWithin(field, isFields(live) ? live[key] : undefined));
  }
  if (wanted === live || (live === undefined && !wanted)) return true;
  const quantity = canonicalQuantity(String(wanted));
  return quantity !== undefined && quantity === canonicalQuantity(String(live));
}

/** Whether applying `frozen` would leave the live workload's pods as they are. */
export function reproduces(frozen: Manifest, live: Manifest): boolean {
  if (frozen.kind !== live.kind || frozen.metadata.name !== live.metadata.name || !isFields(frozen.spec)) return false;
  const { replicas, progressDeadlineSeconds, strategy, ...spec } = frozen.spec;
  return isWithin(spec, live.spec);
}
