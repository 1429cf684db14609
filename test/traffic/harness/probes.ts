import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Container } from './container.js';

async function passes(container: Container, { exec, httpGet, timeoutSeconds }) {
  if (exec) return container.exec(exec.command, timeoutSeconds);
  const port = container.spec.ports.find(({ name }) => name === httpGet.port)?.containerPort ?? httpGet.port;
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);
  const sent = get({ host: container.address, port, path: httpGet.path, agent: false, signal }).on('error', () => {});
  const [response] = await once(sent, 'response').catch(() => []);
  return response?.resume().statusCode < 400;
}

/** Gives true at each success of a probe, and false at each failure from its threshold on, while the container runs. */
export async function* verdictsOf(container: Container, probe, startedAt) {
  if (!probe) return yield true;
  await sleep(Math.max(0, startedAt + (probe.initialDelaySeconds ?? 0) * 1000 - Date.now()));
  for (let failures = 0; container.isRunning();) {
    const period = sleep(probe.periodSeconds * 1000);
    failures = (await passes(container, probe)) ? 0 : failures + 1;
    if (failures === 0 || failures >= probe.failureThreshold) yield failures === 0;
    await period;
  }
}
