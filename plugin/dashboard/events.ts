import type { ServerResponse } from 'node:http';
import type { StatusStore } from '../controller/status-store.js';
import { HEARTBEAT_MS } from './script.js';

/** The store is written on every pass, and each event makes every open page fetch itself. */
const GATHER_MS = 250;
const EVENT = 'data: refresh\n\n';

/** Tells the open pages, as server-sent events, when to look again. */
export class Events {
  readonly #streams = new Set<ServerResponse>();
  readonly #heartbeat = setInterval(() => this.#send(), HEARTBEAT_MS).unref();
  readonly #unsubscribe: () => void;
  #gathering?: NodeJS.Timeout;

  constructor(store: StatusStore) {
    this.#unsubscribe = store.subscribe(() => void (this.#gathering ??= setTimeout(() => this.#send(), GATHER_MS)));
  }

  /** The first event makes up for all that a page missed while it was away. */
  add(stream: ServerResponse): void {
    stream.writeHead(200, { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' });
    stream.write(`retry: 1000\n${EVENT}`);
    this.#streams.add(stream);
    stream.on('close', () => this.#streams.delete(stream));
  }

  close(): void {
    this.#unsubscribe();
    clearInterval(this.#heartbeat);
    clearTimeout(this.#gathering);
  }

  #send(): void {
    clearTimeout(this.#gathering);
    this.#gathering = undefined;
    for (const stream of this.#streams) if (!stream.writableNeedDrain) stream.write(EVENT);
  }
}
