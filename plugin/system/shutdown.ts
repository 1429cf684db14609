/** Aborts on the first SIGINT or SIGTERM, so that a long-running command can finish its write. A second one kills. */
export function shutdownSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => controller.abort());
  return controller.signal;
}
