import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import express, { type Express } from 'express';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { InputError } from '../../generators/base/diagnostics.js';
import { messageOf } from './terminal.js';

export interface Listener {
  /** Holds the port that the system chose, if 0 was asked for. */
  readonly url: string;
  /** Takes no more requests, and ends once those under way are answered. */
  close(): Promise<void>;
  /** For a server whose answers never end. */
  dropConnections(): void;
}

/** A registry that already has the process's own metrics. */
export function createRegistry(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register });
  return register;
}

/**
 * An application that serves `/healthz` and `/metrics`, to which the caller may add routes.
 * Health says only that the process answers: a restart would cure neither a remote nor a cluster that is down.
 */
export function monitoredApp(registry: Registry): Express {
  return express()
    .disable('x-powered-by')
    .get('/healthz', (_request, response) => void response.type('text').send('ok\n'))
    .get('/metrics', async (_request, response) => {
      response.type(registry.contentType).send(await registry.metrics());
    });
}

function parseAddress(address: string): { host: string; port: number } {
  const [, ipv6, name, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(address) ?? [];
  const host = ipv6 ?? name;
  if (host === undefined || Number(port) > 65535) {
    throw new InputError(`"${address}" is not HOST:PORT: write it like 127.0.0.1:8080, 0.0.0.0:8080 or [::]:8080`);
  }
  return { host, port: Number(port) };
}

export async function listen(app: Express, address: string): Promise<Listener> {
  const server = createServer(app).listen(parseAddress(address));
  await once(server, 'listening').catch((error: unknown) => {
    throw new InputError(`cannot listen on ${address}: ${messageOf(error)}`);
  });
  // Closing ends only the connections that are idle at that moment.
  server.on('request', (_request, response) => {
    response.on('finish', () => server.listening || server.closeIdleConnections());
  });
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://${address.replace(/\d+$/, String(port))}`,
    close: promisify(server.close.bind(server)),
    dropConnections: () => server.closeAllConnections(),
  };
}
