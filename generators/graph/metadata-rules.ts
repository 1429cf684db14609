import type { StringMap } from '../base/records.js';
import * as keys from '../kube/keys.js';
import { budgetFault } from './budgets.js';

export interface KeyFault {
  readonly key: string;
  readonly message: string;
}

const KEY = /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const LABEL_VALUE = /^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$/;
const SPELLING = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

const CHOICES = new Map([
  [keys.DISCOVERY_BACKEND, ['kubernetes', 'etcd']],
  [keys.DISCOVERY_MODE_ANNOTATION, ['pod', 'container']],
  [keys.EXECUTOR_ANNOTATION, ['mp', 'ray']],
]);

function faultsOf(map: StringMap, valueFault: (key: string, value: string) => string | undefined): KeyFault[] {
  return Object.entries(map).flatMap(([key, value]) => {
    const message = KEY.test(key) ? valueFault(key, value) : `not a key: after an optional "domain/", use ${SPELLING}`;
    return message === undefined ? [] : [{ key, message }];
  });
}

export function labelFaults(labels: StringMap): KeyFault[] {
  // A placeholder is filled in after rendering, so only its user knows whether it will fit.
  return faultsOf(labels, (_key, value) =>
    LABEL_VALUE.test(value) || value.includes('${') ? undefined : `not a label value: use ${SPELLING}`,
  );
}

export function annotationFaults(annotations: StringMap): KeyFault[] {
  return faultsOf(annotations, (key, value) => {
    if (key === keys.SURGE_ANNOTATION || key === keys.UNAVAILABLE_ANNOTATION) return budgetFault(key, value);
    const choices = CHOICES.get(key);
    return !choices || choices.includes(value)
      ? undefined
      : `write ${choices.join(' or ')}, not ${JSON.stringify(value)}`;
  });
}
