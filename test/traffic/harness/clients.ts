import { setTimeout as sleep } from 'node:timers/promises';
import { chat } from './chat.js';
import { followService } from './service.js';

export const CLIENTS = 6;
const REQUEST_LIMIT = 20_000;
const TIME_LIMIT_MS = 15 * 60_000;
const PAUSE_AFTER_FAILURE_MS = 250;

/** Clients that stream one chat completion after another through the frontends' Service. */
export async function startClients(stage, model) {
  const stopping = new AbortController();
  const signal = AbortSignal.any([stopping.signal, stage.signal]);
  const nextEndpoint = await followService(stage, 'llm-frontend', signal);
  const tally = { ok: 0, cut: 0, unavailable: 0, failed: 0, details: new Set<string>() };
  const deadline = Date.now() + TIME_LIMIT_MS;
  let sent = 0;

  async function keepAsking() {
    while (!signal.aborted && sent++ < REQUEST_LIMIT && Date.now() < deadline) {
      const { kind, detail } = await chat(nextEndpoint(), model);
      tally[kind] += 1;
      if (kind === 'ok') continue;
      // Logging every failure would keep a wait that hangs from ever giving up.
      if (!tally.details.has(`${kind}: ${detail}`)) stage.log(`client: ${kind}: ${detail}`);
      tally.details.add(`${kind}: ${detail}`);
      await sleep(PAUSE_AFTER_FAILURE_MS);
    }
  }

  const clients = Array.from({ length: CLIENTS }, keepAsking);
  return {
    tally,
    /** Waits until so many more requests have been answered in full. */
    async served(count) {
      const wanted = tally.ok + count;
      await stage.until(`${count} more answers`, () => tally.ok >= wanted);
    },
    /** Lets the requests under way end. */
    async stop() {
      stopping.abort();
      await Promise.all(clients);
    },
  };
}
