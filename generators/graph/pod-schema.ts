import * as z from 'zod';
import { canonicalQuantity } from '../kube/quantity.js';

// Only what rendering reads, or what is often mistyped, is described. Other pod fields pass through.

export const Text = z.string().optional();
export const Flag = z.boolean().optional();
export const Name = z.string().min(1, 'must not be empty');
export const TextList = z.array(z.string()).optional();
export const TextMap = z.record(z.string(), z.string()).optional();
export const AnyFields = z.looseObject({}).optional();

export const Quantity = z.unknown().transform((value, context) => {
  const quantity = typeof value === 'string' || typeof value === 'number' ? canonicalQuantity(value) : undefined;
  if (quantity !== undefined) return quantity;
  const message = `${JSON.stringify(value)} is not a quantity: write a number that is not negative, such as 2, 500m or 16Gi`;
  context.addIssue({ code: 'custom', message });
  return z.NEVER;
});
export const Quantities = z.record(z.string(), Quantity).optional();

const NamedFields = z.looseObject({ name: Name });
export const NamedList = z.array(NamedFields).optional();
const FieldsList = z.array(z.looseObject({})).optional();

export const EnvList = z
  .array(
    z
      .strictObject({ name: Name, value: Text, valueFrom: AnyFields })
      .refine(({ value, valueFrom }) => !value || !valueFrom, 'has both value and valueFrom: remove one'),
  )
  .optional();

export const Container = z.looseObject({
  name: Text,
  image: Text,
  command: TextList,
  args: TextList,
  env: EnvList,
  envFrom: FieldsList,
  ports: z.array(z.looseObject({ containerPort: z.int(), name: Text, protocol: z.string().default('TCP') })).optional(),
  resources: z.strictObject({ limits: Quantities, requests: Quantities, claims: NamedList }).optional(),
  volumeMounts: z.array(z.looseObject({ name: Name, mountPath: Name })).optional(),
  livenessProbe: AnyFields,
  readinessProbe: AnyFields,
  startupProbe: AnyFields,
  securityContext: AnyFields,
});
export type Container = z.infer<typeof Container>;

const Containers = z.array(Container).optional();

export const PodSpec = z.looseObject({
  containers: Containers,
  initContainers: Containers,
  volumes: z
    .array(z.looseObject({ name: Name, emptyDir: z.looseObject({ sizeLimit: Quantity.optional() }).optional() }))
    .optional(),
  nodeSelector: TextMap,
  tolerations: z.array(z.looseObject({ key: Text, operator: Text, value: Text, effect: Text })).optional(),
  affinity: AnyFields,
  topologySpreadConstraints: FieldsList,
  imagePullSecrets: NamedList,
  resourceClaims: NamedList,
  securityContext: AnyFields,
  serviceAccountName: Text,
  schedulerName: Text,
  priorityClassName: Text,
  restartPolicy: z.literal(['Always', ''], 'components run for ever: remove it, or write Always').optional(),
  terminationGracePeriodSeconds: z.int().min(0).optional(),
});
export type PodSpec = z.infer<typeof PodSpec>;
export type Volume = NonNullable<PodSpec['volumes']>[number];
export type Mount = NonNullable<Container['volumeMounts']>[number];
