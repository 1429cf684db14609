import assert from 'node:assert/strict';
import { scenariosOn } from '../../e2e/harness/scenario.js';
import type { Stage } from '../../e2e/harness/stage.js';
import { startWorld } from '../../e2e/harness/world.js';
import { openCrd } from '../../support/open-crd.js';
import { chat } from './chat.js';
import { graphOf, type Serving } from './graphs.js';
import { startRunningKubelet } from './kubelet.js';
import { BRIDGE_ADDRESS, isIsolated } from './network.js';

const WORKER_METADATA = openCrd(
  'DynamoWorkerMetadata',
  ['nvidia.com', 'v1alpha1', 'dynamoworkermetadatas'],
  'Namespaced',
);

const { series } = scenariosOn(() => startWorld([WORKER_METADATA], undefined, { bridge: BRIDGE_ADDRESS }), 3);

async function deploy(stage: Stage, serving: Serving) {
  await stage.deploy(graphOf(serving));
  for (const { status } of stage.pods({ role: 'frontend' })) {
    const answers = async () => (await chat({ host: status.podIP, port: 8000 }, serving.model)).kind === 'ok';
    await stage.until('a first answer', answers);
  }
}

/** Cases that take turns on one graph of real Dynamo processes, which answers before the first begins. */
export function trafficSeries(first: Serving, config, cases: Record<string, (stage: Stage) => Promise<unknown>>) {
  if (!isIsolated) return Object.keys(cases).forEach((title) => it(`${title} (needs network namespaces)`));
  const withoutCrashes = (body) => async (stage: Stage) => {
    await body(stage);
    assert.deepEqual(stage.kubelet.crashes, []);
  };
  series(
    { config, startKubelet: startRunningKubelet },
    (stage) => deploy(stage, first),
    Object.fromEntries(Object.entries(cases).map(([title, body]) => [title, withoutCrashes(body)])),
  );
}
