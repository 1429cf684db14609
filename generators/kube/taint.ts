import { InputError, type SourceLocation } from '../base/diagnostics.js';
import { distinctBy } from '../base/records.js';

export const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;

export interface Taint {
  readonly key: string;
  /** Absent when empty. */
  readonly value?: string;
  readonly effect: (typeof EFFECTS)[number];
}

export interface Toleration {
  readonly key?: string | null;
  readonly operator?: string | null;
  readonly value?: string | null;
  readonly effect?: string | null;
}

const NAME = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const NAME_RULE = '1 to 63 letters, digits, "-", "_" or ".", with a letter or digit at both ends';
const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

function isKey(key: string): boolean {
  const slash = key.indexOf('/');
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || SUBDOMAIN.test(key.slice(0, slash)));
}

/** Reads `key=value:effect` or `key:effect`. `place` says where the text came from, for the error. */
export function parseTaint(text: unknown, place: SourceLocation = {}): Taint {
  function refuse(reason: string): never {
    throw new InputError({ ...place, message: `${JSON.stringify(text)} is not a taint: ${reason}` });
  }
  const parts = typeof text === 'string' ? /^([^=:]*)(?:=([^=:]*))?:([^:]+)$/.exec(text) : null;
  if (!parts) refuse('write key=value:effect or key:effect, such as example=true:NoSchedule');
  const [, key = '', value, effectText] = parts;
  const effect = EFFECTS.find((known) => known === effectText);
  if (!effect) refuse(`the effect must be one of ${EFFECTS.join(', ')}`);
  if (!isKey(key)) refuse(`the key must be ${NAME_RULE}, after an optional lower-case domain and "/"`);
  if (value && !NAME.test(value)) refuse(`the value must be empty or ${NAME_RULE}`);
  return value ? { key, value, effect } : { key, effect };
}

export function formatTaint({ key, value, effect }: Taint): string {
  return value ? `${key}=${value}:${effect}` : `${key}:${effect}`;
}

export function isSameTaint(left: Taint, right: Taint): boolean {
  return formatTaint(left) === formatTaint(right);
}

export function distinctTaints(taints: readonly Taint[]): Taint[] {
  return distinctBy(taints, formatTaint);
}

/** The scheduler's rule: an empty key or effect in a toleration matches any. */
export function tolerates(tolerations: readonly Toleration[] | null | undefined, taint: Taint): boolean {
  return (tolerations ?? []).some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
}

/** Tolerates this taint and no other. */
export function tolerationOf({ key, value, effect }: Taint): Toleration {
  return { key, operator: 'Equal', ...(value && { value }), effect };
}
