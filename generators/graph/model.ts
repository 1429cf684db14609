import type { FieldPath, Origin } from '../base/diagnostics.js';
import type { Fields, StringMap } from '../base/records.js';
import type { Backend } from '../config/config.js';
import type { Manifest } from '../kube/manifest.js';
import type { Container, PodSpec } from './pod-schema.js';
import type { Framework, EppConfig, Ingress, KvTransferPolicy, Pvc } from './shared-schema.js';
import type { UnknownField } from './unknown-fields.js';

/** By name: a variable's value, or its `valueFrom`. Dynamo sorts variables, so their order means nothing. */
export type Env = Readonly<Record<string, string | Fields>>;

/** A main container or frontend sidecar, to which Dynamo's defaults are added. */
export type DynamoContainer = Pick<
  Container,
  'name' | 'image' | 'command' | 'args' | 'ports' | 'resources' | 'volumeMounts'
> &
  Fields & { readonly env?: Env };

/**
 * All that decides a component's pods, with the graph's settings merged in, and in one spelling.
 * Workers' specs are hashed: a new field must be absent for every source that could be written before it.
 */
export interface ComponentSpec {
  readonly type?: string;
  readonly backend?: Framework;
  /** Absent below the floor of the runtime gates. */
  readonly runtimeVersion?: string;
  readonly globalDynamoNamespace?: true;
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
  readonly main: DynamoContainer;
  readonly frontendSidecar?: DynamoContainer;
  /** The rest of the pod: its `containers` are those other than the two above. */
  readonly pod?: PodSpec;
  readonly nodeCount?: number;
  /** Absent for the default. */
  readonly sharedMemorySize?: string;
  readonly modelRef?: { readonly name: string; readonly revision?: string };
  readonly kvTransferPolicy?: KvTransferPolicy;
  readonly topology?: { readonly name: string; readonly packDomain: string };
  readonly experimental?: Fields;
  /** Where roles have their own templates: the pod of every node but the leader, whose pod is the rest of this spec. */
  readonly follower?: ComponentSpec;
  /** Of a follower whose leader is in sidecar mode. */
  readonly followsSidecar?: true;
}

/** A field that tunes the objects that Dynamo's operator makes for Grove. */
export interface GroveField {
  readonly path: FieldPath;
  readonly value: Fields;
}

/** A component in the terms of v1beta1, with what only v1alpha1 can say. */
export interface DeclaredComponent {
  readonly name: string;
  readonly path: FieldPath;
  readonly mainPath: FieldPath;
  readonly podPath: FieldPath;
  readonly type?: string;
  readonly replicas?: number;
  readonly minAvailable?: number;
  readonly multinode?: { readonly nodeCount: number };
  readonly globalDynamoNamespace?: boolean;
  readonly runtimeVersionOverride?: string;
  readonly modelRef?: ComponentSpec['modelRef'];
  readonly eppConfig?: EppConfig;
  readonly topologyConstraint?: { readonly packDomain: string };
  readonly labels: StringMap;
  readonly annotations: StringMap;
  readonly main: Container;
  readonly frontendSidecar?: Container;
  readonly pod: PodSpec;
  readonly compilationCache?: { readonly pvcName: string; readonly mountPath?: string };
  readonly sharedMemorySize?: string;
  readonly ingress?: Ingress;
  readonly experimental?: Fields;
  /** The fields that work only while the DGD itself is in the cluster. */
  readonly liveFields: readonly FieldPath[];
  readonly groveFields: readonly GroveField[];
  readonly follower?: DeclaredComponent;
}

/** A DGD of either version, before its graph-level settings are merged into its components. */
export interface DeclaredGraph {
  readonly components: readonly DeclaredComponent[];
  readonly backendFramework?: Framework;
  readonly env?: Container['env'];
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
  readonly priorityClassName?: string;
  readonly pvcs?: readonly Pvc[];
  readonly restart?: { readonly id: string; readonly strategy?: Fields };
  readonly topologyConstraint?: { readonly clusterTopologyName: string; readonly packDomain?: string };
  readonly experimental?: { readonly kvTransferPolicy?: KvTransferPolicy };
  readonly groveFields: readonly GroveField[];
}

export interface Component {
  readonly name: string;
  readonly replicas: number;
  /** The strategy, surge and unavailable annotations, which are no part of `spec`. */
  readonly budgetAnnotations: StringMap;
  readonly spec: ComponentSpec;
  readonly declared: DeclaredComponent;
  /** The graph's own variables, which `spec` has only as merged into `main`. */
  readonly graphEnv?: Env;
  /** Each worker of its graph registers under the graph's Dynamo namespace and its generation, and nowhere else. */
  readonly hasPlainScopes?: boolean;
  /** What resource claims give its main container, its first pod, and each further pod of a replica. */
  readonly claimedGpus?: { readonly main: number; readonly leader: number; readonly follower: number };
}

/** What decides every pod of a graph, beside its component's spec. */
export interface GraphSettings {
  readonly name: string;
  readonly namespace: string;
  readonly target: Backend;
  readonly identity: 'native' | 'legacy';
  readonly hasEpp?: true;
  /** From wavegate.yaml. */
  readonly env?: StringMap;
  readonly imagePullSecrets?: readonly string[];
}

export interface Graph {
  readonly settings: GraphSettings;
  /** Sorted by name. */
  readonly components: readonly Component[];
  readonly declared: DeclaredGraph;
  /** The DGD, with sorted keys and no nulls. */
  readonly manifest: Manifest;
  /** Empty, but on the `operator` target. */
  readonly unknown: readonly UnknownField[];
  readonly origin: Origin;
}

export function isWorker({ type }: { readonly type?: string }): boolean {
  return type === 'worker' || isDisaggregated({ type });
}

export function isDisaggregated({ type }: { readonly type?: string }): boolean {
  return type === 'prefill' || type === 'decode';
}

export function followerOf<Whole extends Component>(component: Whole): Whole | undefined {
  const { spec, declared } = component;
  return spec.follower && { ...component, spec: spec.follower, declared: declared.follower ?? declared };
}

/** The component, once for each pod template that it has. */
export function podsOf(component: Component): Component[] {
  return [component, followerOf(component) ?? []].flat();
}

export function workersOf(graph: Graph): Component[] {
  return graph.components.filter(({ spec }) => isWorker(spec));
}
