import type { Fields } from '../base/records.js';
import { GRAPH_LABEL, SEQUENCE_ANNOTATION, UID_ANNOTATION } from '../kube/keys.js';
import { policyRule, type PolicyRule } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { SYNCER_RULES, WORKLOAD_RULES } from './rbac.js';
import { installName, installObjectMaker, type InstallPart, type InstallSettings } from './settings.js';

const API_VERSION = 'admissionregistration.k8s.io/v1';

function updatesOf(targets: readonly PolicyRule[]): Fields[] {
  return targets.map(({ apiGroups, resources }) => ({
    apiGroups,
    apiVersions: ['*'],
    operations: ['UPDATE'],
    resources,
  }));
}

function enforced(settings: InstallSettings, component: InstallPart, spec: Fields): Manifest[] {
  const object = installObjectMaker(settings, component);
  const policyName = installName(settings, component);
  return [
    object(API_VERSION, 'ValidatingAdmissionPolicy', { spec: { failurePolicy: 'Fail', ...spec } }),
    object(API_VERSION, 'ValidatingAdmissionPolicyBinding', { spec: { policyName, validationActions: ['Deny'] } }),
  ];
}

function hasSequence(object: string): string {
  return `has(${object}.metadata.annotations) && '${SEQUENCE_ANNOTATION}' in ${object}.metadata.annotations`;
}

function sequenceExpression(object: string): string {
  return `${object}.metadata.annotations['${SEQUENCE_ANNOTATION}']`;
}

function notedUid(object: string): string {
  return `${object}.metadata.annotations[?'${UID_ANNOTATION}'].orValue('')`;
}

function isCount(text: string): string {
  return `${text}.matches('^[0-9]{1,18}$')`;
}

/**
 * Refuses an earlier step of a rollout, which a reverted ledger or a syncer's rollback would apply, and a step that was
 * earned on another cluster. A ledger may still be installed anywhere, and synced there again as it is.
 * Taking the annotation off is allowed: that is how an object is handed to something else.
 */
export function sequencePolicy(settings: InstallSettings): Manifest[] {
  const [next, live] = [sequenceExpression('object'), sequenceExpression('oldObject')];
  const advice = 'revert the source alone, never .wavegate/. If the ledger was reverted or lost, run `wavegate adopt`';
  return enforced(settings, 'sequence', {
    matchConstraints: {
      resourceRules: updatesOf([policyRule('', ['configmaps'], []), ...WORKLOAD_RULES]),
      objectSelector: { matchExpressions: [{ key: GRAPH_LABEL, operator: 'Exists' }] },
    },
    matchConditions: [
      {
        name: 'both-are-steps',
        expression: `${hasSequence('object')} && ${hasSequence('oldObject')} && ${isCount(live)}`,
      },
      {
        // A controller may copy its parent's annotations to a child, which only follows the parent.
        name: 'not-a-child',
        expression:
          '!has(oldObject.metadata.ownerReferences) || !oldObject.metadata.ownerReferences.exists(owner, has(owner.controller) && owner.controller)',
      },
    ],
    validations: [
      {
        expression: `${isCount(next)} && int(${next}) >= int(${live})`,
        messageExpression: `'this is step ' + ${next} + ', but the cluster is at step ' + ${live} + '. To roll back, ${advice}'`,
      },
      {
        expression: `${notedUid('object')} in ['', string(oldObject.metadata.uid)] || (${next} == ${live} && ${notedUid('object')} == ${notedUid('oldObject')})`,
        message:
          'this step was earned on another cluster. To promote a change, copy the source alone, never .wavegate/. If the graph has moved here, run `wavegate adopt`',
      },
    ],
  });
}

function unchanged(field: string): string {
  return `dyn(object).?${field} == dyn(oldObject).?${field}`;
}

/**
 * Whoever may patch an Application or a GitRepository can have the syncer apply anything, and RBAC cannot name fields.
 * This leaves `advance` what it needs: to ask for a refresh and to end an operation.
 */
export function advancePolicy(settings: InstallSettings): Manifest[] {
  const user = `system:serviceaccount:${settings.namespace}:${installName(settings, 'advance')}`;
  const kept = [
    'spec',
    'operation',
    'status.?operationState.?operation',
    'metadata.?finalizers',
    'metadata.?ownerReferences',
  ];
  return enforced(settings, 'advance', {
    matchConstraints: { resourceRules: updatesOf(SYNCER_RULES[settings.syncer]) },
    matchConditions: [{ name: 'by-wavegate', expression: `request.userInfo.username == '${user}'` }],
    validations: [
      {
        expression: kept.map(unchanged).join(' && '),
        message: 'Wavegate may only ask for a refresh or end an operation',
      },
    ],
  });
}
