import { isIP } from 'node:net';
import express, { type Express, type NextFunction, type Request, type RequestHandler, type Response } from 'express';
import * as z from 'zod';
import { unlessEmpty } from '../../generators/base/records.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import { listen, type Listener } from '../system/http.js';
import { say, sayError } from '../system/terminal.js';
import { printJson } from '../yaml/print.js';
import { snapshotOf, type Board } from './board.js';
import { Events } from './events.js';
import { Filter } from './filter.js';
import { fleetPage } from './fleet-page.js';
import { graphPage, NO_SUCH_PAGE } from './graph-page.js';
import { pageHtml } from './layout.js';
import { pastReader } from './past.js';
import { SCRIPT } from './script.js';
import { STYLE } from './style.js';

const HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-store',
};
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const GraphQuery = z.object({ name: z.string(), folder: z.string().optional() });

function hostOf(address: string): string {
  return address.replace(/:\d+$/, '').toLowerCase();
}

/** Another site's page can reach this port only under a name of its own that it points here. An address is no such name. */
function guard(ownName: string): RequestHandler {
  return (request, response, next) => {
    const host = hostOf(request.headers.host ?? '');
    response.set(HEADERS);
    if (host !== 'localhost' && host !== ownName && !isIP(host.replace(/^\[(.*)\]$/, '$1')))
      response
        .status(403)
        .type('text')
        .send('Open the dashboard as localhost, by its address, or by the name in --listen.\n');
    else if (request.method !== 'GET' && request.method !== 'HEAD')
      response.status(405).set('Allow', 'GET, HEAD').type('text').send('The dashboard is read-only.\n');
    else next();
  };
}

function dashboardApp(board: Board, events: Events, ownName: string): Express {
  const pastOf = pastReader(board.source);
  return express()
    .disable('x-powered-by')
    .disable('etag')
    .use(guard(ownName))
    .get('/style.css', (_request, response) => void response.type('css').send(STYLE))
    .get('/live.js', (_request, response) => void response.type('js').send(SCRIPT))
    .get('/events', (_request, response) => events.add(response))
    .get('/api/graphs', (_request, response) => {
      const { graphs, pools, stale, errors } = snapshotOf(board);
      const extras = { errors: unlessEmpty(errors), stale: unlessEmpty(stale) };
      response.type('json').send(printJson({ graphs, pools: unlessEmpty(pools), ...extras }));
    })
    .get('/', (request, response) => {
      const snapshot = snapshotOf(board);
      response.send(pageHtml(fleetPage(snapshot, Filter.parse(request.query)), board, snapshot));
    })
    .get('/graph', async (request, response) => {
      const { name, folder } = GraphQuery.safeParse(request.query).data ?? {};
      const snapshot = snapshotOf(board);
      const status = snapshot.graphs.find(
        (each) => namespacedName(each) === name && each.path === (folder ?? each.path),
      );
      const located = status && snapshot.locate(status);
      const page = status ? graphPage(status, snapshot, located ? await pastOf(located) : {}) : NO_SUCH_PAGE;
      response.status(status ? 200 : 404).send(pageHtml(page, board, snapshot));
    })
    .use((error: unknown, _request: Request, response: Response, _next: NextFunction) => {
      sayError(error);
      response.status(500).type('text').send("This page could not be made. The dashboard's terminal says why.\n");
    });
}

export async function serveDashboard(board: Board, address: string): Promise<Pick<Listener, 'url' | 'close'>> {
  const events = new Events(board.store);
  const listener = await listen(dashboardApp(board, events, hostOf(address)), address);
  if (!LOOPBACK.test(hostOf(address)))
    say(`warning: the dashboard has no login, so all who can reach ${address} can read it`);
  return {
    url: listener.url,
    async close() {
      const closed = listener.close();
      events.close();
      listener.dropConnections();
      await closed;
    },
  };
}
