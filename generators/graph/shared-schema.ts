import * as z from 'zod';
import type { FieldPath } from '../base/diagnostics.js';
import { LIMITS } from '../base/limits.js';
import type { Fields, StringMap } from '../base/records.js';
import { annotationFaults, labelFaults, type KeyFault } from './metadata-rules.js';
import type { GroveField } from './model.js';
import { AnyFields, Flag, Name, Quantity, Text, TextMap } from './pod-schema.js';

// The fields that v1alpha1 and v1beta1 spell alike, and those that only a conversion carries into v1beta1.

function checkedMap(faultsOf: (map: StringMap) => KeyFault[]): typeof TextMap {
  return TextMap.superRefine((map, context) => {
    for (const { key, message } of faultsOf(map ?? {})) context.addIssue({ code: 'custom', path: [key], message });
  });
}

export const Labels = checkedMap(labelFaults);
export const Annotations = checkedMap(annotationFaults);
export const PodMetadata = z.strictObject({ labels: Labels, annotations: Annotations }).optional();

export const Framework = z.enum(['vllm', 'sglang', 'trtllm']);
export type Framework = z.infer<typeof Framework>;

const EppConfig = z
  .strictObject({
    config: AnyFields,
    configMapRef: z.strictObject({ name: Name, key: Name, optional: Flag }).optional(),
  })
  .refine(({ config, configMapRef }) => !config !== !configMapRef, 'give exactly one of config and configMapRef');
export type EppConfig = z.infer<typeof EppConfig>;

const KvTransferPolicy = z
  .strictObject({
    domain: Name,
    labelKey: Text,
    clusterTopologyName: Text,
    enforcement: z.enum(['required', 'preferred']).default('required'),
    preferredWeight: z.number().optional(),
  })
  .refine(
    ({ labelKey, clusterTopologyName }) => !labelKey !== !clusterTopologyName,
    'give exactly one of labelKey and clusterTopologyName',
  );
export type KvTransferPolicy = z.infer<typeof KvTransferPolicy>;

export const Ingress = z
  .strictObject({
    enabled: Flag,
    host: Text,
    hostPrefix: Text,
    hostSuffix: Text,
    ingressControllerClassName: Text,
    useVirtualService: Flag,
    virtualServiceGateway: Text,
    tls: z.strictObject({ secretName: Text }).optional(),
    labels: Labels,
    annotations: TextMap,
  })
  .refine(({ enabled, host }) => !enabled || host, { path: ['host'], message: 'missing: an ingress needs a host' })
  .refine(
    ({ enabled, useVirtualService, virtualServiceGateway }) => !enabled || !useVirtualService || virtualServiceGateway,
    {
      path: ['virtualServiceGateway'],
      message: 'missing: name the gateway, or remove useVirtualService',
    },
  );
export type Ingress = z.infer<typeof Ingress>;

export const Pvc = z
  .strictObject({ name: Name, create: Flag, size: Quantity.optional(), storageClass: Text, volumeAccessMode: Text })
  .refine(
    ({ create, size, storageClass, volumeAccessMode }) =>
      !create || (size && size !== '0' && storageClass && volumeAccessMode),
    'a PVC with create: true needs size, storageClass and volumeAccessMode',
  );
export type Pvc = z.infer<typeof Pvc>;

export const GroveSettings = z.strictObject({ forceScalingGroup: Flag }).optional();

export function groveFieldsOf(
  path: FieldPath,
  providerOverride: Fields | undefined,
  grove?: z.infer<typeof GroveSettings>,
): GroveField[] {
  return [
    ...(providerOverride ? [{ path: [...path, 'providerOverride'], value: providerOverride }] : []),
    ...(grove?.forceScalingGroup ? [{ path: [...path, 'experimental', 'grove'], value: grove }] : []),
  ];
}

export const componentFields = {
  replicas: z
    .int()
    .min(0, 'must be 0 or more')
    .max(LIMITS.replicas, `more than the limit of ${LIMITS.replicas} replicas`)
    .optional(),
  minAvailable: z.int().min(1).optional(),
  multinode: z
    .strictObject({
      nodeCount: z
        .int()
        .min(2, 'must be 2 or more: remove multinode to run on one node')
        .max(LIMITS.replicas, `more than the limit of ${LIMITS.replicas} nodes`)
        .default(2),
    })
    .optional(),
  globalDynamoNamespace: Flag,
  runtimeVersionOverride: z
    .string()
    .regex(/^((0|[1-9]\d{0,3})(\.(0|[1-9]\d{0,3})){2})?$/, 'not a version: write X.Y.Z, with no "v" and no suffix')
    .optional(),
  modelRef: z.strictObject({ name: Name, revision: Text }).optional(),
  eppConfig: EppConfig.optional(),
  topologyConstraint: z.strictObject({ packDomain: Name }).optional(),
  providerOverride: AnyFields,
  lpx: AnyFields,
};

export const graphFields = {
  backendFramework: Framework.optional(),
  labels: Labels,
  annotations: Annotations,
  priorityClassName: Text,
  providerOverride: AnyFields,
  restart: z.strictObject({ id: Name, strategy: AnyFields }).optional(),
  experimental: z.strictObject({ kvTransferPolicy: KvTransferPolicy.optional() }).optional(),
};
