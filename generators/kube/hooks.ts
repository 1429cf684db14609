import { shortDigest } from '../base/digest.js';
import { fieldsOf, type Fields } from '../base/records.js';
import { listIn, type Manifest } from './manifest.js';

export const HOOK_ANNOTATION = 'argocd.argoproj.io/hook';
export const HELM_HOOK_ANNOTATION = 'helm.sh/hook';
const DELETE_POLICY_ANNOTATION = 'argocd.argoproj.io/hook-delete-policy';

/** A Job's name becomes a label's value. */
const LONGEST_STEM = 55;

/** A name that changes with `content`. */
export function nameByContent(stem: string, content: unknown): string {
  return stem.slice(0, LONGEST_STEM) + shortDigest(content);
}

/** A hook may have only a `generateName`. With a name it runs at every sync just the same, if its last run goes first. */
export function withHookNamed(object: Fields): Fields {
  const metadata = fieldsOf(object.metadata);
  const annotations = fieldsOf(metadata.annotations);
  const isHook = HOOK_ANNOTATION in annotations || HELM_HOOK_ANNOTATION in annotations;
  if (!isHook || metadata.name !== undefined || typeof metadata.generateName !== 'string') return object;
  const policies = new Set(
    [annotations[DELETE_POLICY_ANNOTATION] ?? [], 'BeforeHookCreation'].flat().join().split(/, */),
  );
  return {
    ...object,
    metadata: {
      ...metadata,
      name: nameByContent(metadata.generateName, object),
      annotations: { ...annotations, [DELETE_POLICY_ANNOTATION]: [...policies].join(',') },
    },
  };
}

/** A Helm hook for a deletion, a rollback or a test. Applied as an ordinary object, it would run at the install. */
export function isHookOfOtherOccasion(manifest: Manifest): boolean {
  const hooks = listIn(manifest, HELM_HOOK_ANNOTATION);
  return hooks.length > 0 && hooks.every((hook) => /^(test.*|(pre|post)-(delete|rollback))$/.test(hook));
}
