import type { FieldPath, Findings, Origin } from '../base/diagnostics.js';

/** Takes the faults of one document. */
export interface Report {
  error(path: FieldPath, message: string): void;
  warn(path: FieldPath, message: string): void;
}

export function reportOn(origin: Origin, findings: Findings): Report {
  return {
    error: (path, message) => findings.error({ origin, path, message }),
    warn: (path, message) => findings.warn({ origin, path, message }),
  };
}
