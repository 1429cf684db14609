import { shortDigest } from '../../base/digest.js';
import type { Fields } from '../../base/records.js';
import { CONTAINER_DEFAULTS } from '../../kube/container-defaults.js';
import type { PolicyRule } from '../../kube/kinds.js';
import { RBAC_GROUP, type Manifest } from '../../kube/manifest.js';
import { tolerationOf } from '../../kube/taint.js';
import { gateArguments, gateRules, type GatePlan } from '../../nodes/gate-plan.js';
import { gateTaintsFor } from '../gate.js';
import type { Stack } from '../stack.js';

const LABELS = { 'app.kubernetes.io/name': 'wavegate', 'app.kubernetes.io/component': 'gate' };

/** A failed Job stays failed and would block every later sync, and tuning may reboot the pod's own node. */
const NEVER_GIVE_UP = 2 ** 31 - 1;

/** The first toleration that matches counts, so these let a pod that tolerates everything leave a dead node. */
const LEAVE_DEAD_NODES = ['not-ready', 'unreachable'].map((state) => ({
  key: `node.kubernetes.io/${state}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 300,
}));

export function gateNameOf({ config }: Stack): string {
  return `${config.recipe.namePrefix}wavegate-gate`;
}

function grant(
  kind: 'ClusterRole' | 'Role',
  rules: readonly PolicyRule[],
  name: string,
  namespace: string,
): Manifest[] {
  if (rules.length === 0) return [];
  const apiVersion = `${RBAC_GROUP}/v1`;
  const metadata = { name, ...(kind === 'Role' && { namespace }), labels: LABELS };
  const subjects = [{ kind: 'ServiceAccount', name, namespace }];
  return [
    { apiVersion, kind, metadata, rules },
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: RBAC_GROUP, kind, name }, subjects },
  ];
}

function podSpecOf(stack: Stack, plan: GatePlan, image: string): Fields {
  const { selector, tolerations = [...LEAVE_DEAD_NODES, { operator: 'Exists' }] } = stack.scheduling.system;
  const { imagePullSecrets } = stack.config;
  return {
    serviceAccountName: gateNameOf(stack),
    restartPolicy: 'OnFailure',
    ...(selector && { nodeSelector: selector }),
    tolerations: [...gateTaintsFor(stack.gate).map(tolerationOf), ...tolerations],
    ...(imagePullSecrets.length > 0 && { imagePullSecrets: imagePullSecrets.map((name) => ({ name })) }),
    containers: [{ name: 'gate', image, args: gateArguments(plan), ...CONTAINER_DEFAULTS }],
  };
}

/** A Job and what it may read. It is no hook, since Argo CD skips hooks when it heals or rolls back. */
export function gateManifests(stack: Stack, image: string): Manifest[] {
  const { plan, tunings } = stack.gate;
  if (!plan || tunings.length === 0) return [];
  const name = gateNameOf(stack);
  const namespace = plan.operatorNamespace;
  const rules = gateRules(plan);
  const spec = {
    backoffLimit: NEVER_GIVE_UP,
    template: { metadata: { labels: LABELS }, spec: podSpecOf(stack, plan, image) },
  };
  // A new name makes the gate run again when tuning changes, and gets past a Job's immutable template.
  const digest = shortDigest([spec, tunings.map((tuning) => tuning.spec)]);
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace, labels: LABELS } },
    ...grant('ClusterRole', rules.cluster, name, namespace),
    ...grant('Role', rules.operatorNamespace, name, namespace),
    { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: `${name}-${digest}`, namespace, labels: LABELS }, spec },
  ];
}
