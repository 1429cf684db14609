import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';

const MAX_RETRIES = 5;

/** A failure that the server expects to pass. */
export interface Passing {
  /** Absent if another try would not help. */
  readonly retryAfterSeconds?: number;
}

/** The wait that a `Retry-After` header asks for, or else a second. */
export function secondsAskedBy(header: string | null | undefined, most: number): number {
  return Math.min(header && Number(header) >= 0 ? Number(header) : 1, most);
}

export function withRetries<Result>(attempt: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  return pRetry(attempt, {
    retries: MAX_RETRIES,
    minTimeout: 0,
    async shouldRetry(error) {
      const { retryAfterSeconds } = error as Passing;
      if (retryAfterSeconds === undefined || error.retriesLeft === 0) return false;
      return sleep(retryAfterSeconds * 1000, true, { signal }).catch(() => false);
    },
  });
}
