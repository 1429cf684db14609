import { setTimeout as sleep } from 'node:timers/promises';

/** Waits, but no longer than until `signal` aborts. */
export async function delay(milliseconds: number, signal: AbortSignal): Promise<void> {
  await sleep(milliseconds, undefined, { signal }).catch(() => undefined);
}

/** Milliseconds to wait after this many failures in a row. */
export function backoff(failures: number): number {
  return Math.min(100 * 2 ** failures, 3000);
}

/** Aborts on the first SIGINT or SIGTERM, so that a long-running command can finish its write. A second one kills. */
export function shutdownSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => controller.abort());
  return controller.signal;
}
