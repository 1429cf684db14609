import assert from 'node:assert/strict';
import { COMPONENT } from '../../e2e/harness/kinds.js';
import type { Stage } from '../../e2e/harness/stage.js';
import { CLIENTS, startClients } from './clients.js';

/** Runs `body` with clients streaming from before it until after it. Gives their tally, and how many workers left. */
export async function underTraffic(stage: Stage, model, body) {
  const firstEvent = stage.events.length;
  const clients = await startClients(stage, model);
  await clients.served(CLIENTS);
  await body(clients);
  await clients.served(2 * CLIENTS);
  await clients.stop();
  const { ok, cut, unavailable, failed } = clients.tally;
  stage.log(`requests: ${ok} ok, ${cut} cut, ${unavailable} with 503, ${failed} failed`);
  const departures = stage.events
    .slice(firstEvent)
    .filter(({ object, previous }) => !object && previous.kind === 'Pod')
    .filter(({ previous }) => previous.metadata.labels[COMPONENT] !== 'frontend').length;
  return { ...clients.tally, departures };
}

/** Dynamo answers 503 to a request that it assigned just as a worker left. More than one a client would be an outage. */
export function assertOnlyRaces({ cut, unavailable, failed, departures, details }) {
  const seen = [...details].join('\n');
  assert.deepEqual({ cut, failed }, { cut: 0, failed: 0 }, `${cut} streams were cut, and ${failed} failed:\n${seen}`);
  assert.ok(unavailable <= CLIENTS * departures, `${unavailable} with 503 as ${departures} workers left:\n${seen}`);
}

/** Runs `body` under traffic, and fails if a request is lost to anything but Dynamo's own race. */
export const losingNothing = async (stage: Stage, model, body) =>
  assertOnlyRaces(await underTraffic(stage, model, body));
