import { join } from 'node:path';
import type { Graph } from '../../e2e/harness/graph-source.js';
import { PROJECT } from '../../support/cli.js';
import { CURRENT, releaseOf } from './dynamo.js';
import { SMALL_MODEL } from './model.js';

export interface Serving {
  model: string;
  modelPath?: string;
  /** The replicas of `worker`, or of `prefill` and `decode`. */
  roles: Record<string, number>;
  /** The workers' image tag: a release, and after a hyphen whatever tells generations apart. */
  image: string;
  /** Multiplies the token latency. */
  slowdown?: number;
  /** Runs `failing-worker.py` in place of the mocker. */
  failing?: boolean;
  frontendImage?: string;
  /** Of the frontend. */
  hasOwnStartupProbe?: boolean;
}

/** About 35 ms a token, so that the machine's own delays are small beside it. */
const SPEEDUP = 0.2;
const EVERY_SECOND = { periodSeconds: 1, timeoutSeconds: 10 };
const WORKER_STARTUP = {
  httpGet: { path: '/health', port: 9090 },
  periodSeconds: 1,
  timeoutSeconds: 1,
  failureThreshold: 50,
};
/** With a handler it replaces the default whole, and so has no initial delay. */
const FRONTEND_PROBE = { httpGet: { path: '/health', port: 8000 }, ...EVERY_SECOND };

export const tagged = (name, release = CURRENT) => `${release}-${name}`;

function argsOf({ model, modelPath = SMALL_MODEL, slowdown = 1, failing }: Serving, role) {
  const served = ['--model-path', modelPath, '--model-name', model];
  if (failing) return [join(PROJECT, 'test/traffic/harness/failing-worker.py'), ...served];
  return [
    ...['-m', 'dynamo.mocker', ...served, '--speedup-ratio', String(SPEEDUP / slowdown)],
    // Working this out would import `transformers`, which takes longer than all the rest of a start.
    ...['--kv-bytes-per-token', '512'],
    ...(role === 'worker' ? [] : ['--disaggregation-mode', role]),
  ];
}

/** A graph of real Dynamo processes, each role with a surge of 1 and none unavailable. */
export function graphOf(serving: Serving): Graph {
  const { image, roles, frontendImage = CURRENT, hasOwnStartupProbe } = serving;
  const roleOf = ([name, replicas]) => {
    const main = { args: argsOf(serving, name), startupProbe: WORKER_STARTUP, readinessProbe: EVERY_SECOND };
    return [name, { replicas, surge: 1, unavailable: 0, main }];
  };
  return {
    image,
    runtime: releaseOf(image),
    roles: Object.fromEntries(Object.entries(roles).map(roleOf)),
    frontend: {
      replicas: 1,
      image: frontendImage,
      runtime: releaseOf(frontendImage),
      main: {
        readinessProbe: FRONTEND_PROBE,
        startupProbe: hasOwnStartupProbe ? { ...FRONTEND_PROBE, failureThreshold: 120 } : undefined,
      },
    },
  };
}
