import type { Passing } from '../system/retry.js';

/** A request that failed. `status` is the HTTP status, or undefined if no answer came. */
export class ClusterError extends Error implements Passing {
  constructor(
    message: string,
    readonly status?: number,
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
    this.name = 'ClusterError';
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ClusterError && statuses.some((status) => status === error.status);
}

/** For a `catch`: the object is gone, or its kind has no CRD installed. Any other failure is thrown. */
export function unlessNotFound(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
  return undefined;
}

/** The same, and also where the account may not read it. */
export function unlessOutOfReach(error: unknown): undefined {
  return hasStatus(error, 403) ? undefined : unlessNotFound(error);
}

export function asError(error: unknown): Error {
  return error instanceof Error ? error : new Error(String(error));
}
