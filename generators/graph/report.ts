import type { FieldPath, Diagnostics, Origin } from '../base/diagnostics.js';

/** Takes the faults of one document. */
export interface Report {
  error(path: FieldPath, message: string): void;
  warn(path: FieldPath, message: string): void;
}

export function reportOn(origin: Origin, diagnostics: Diagnostics): Report {
  return {
    error: (path, message) => diagnostics.error({ origin, path, message }),
    warn: (path, message) => diagnostics.warn({ origin, path, message }),
  };
}
