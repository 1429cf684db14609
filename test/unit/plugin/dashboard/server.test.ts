import assert from 'node:assert/strict';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { serveDashboard } from '../../../../plugin/dashboard/server.js';
import { doubtsAbout, Watcher } from '../../../../plugin/dashboard/watcher.js';
import { bareBoard, statusesOf, statusOf } from '../../../support/board.js';

describe("the dashboard's server", () => {
  const board = bareBoard();
  let listener;
  before(async () => (listener = await serveDashboard(board, '127.0.0.1:0')));
  after(() => listener.close());

  const ask = (path, options = {}) =>
    new Promise<any>((done, fail) => {
      request(listener.url + path, { signal: AbortSignal.timeout(30_000), ...options }, async (response) =>
        done({ code: response.statusCode, headers: response.headers, body: await text(response) }),
      )
        .on('error', fail)
        .end();
    });

  it('keeps the first view of 1,000 graphs under 1 MB, even if all of them stall at length', async () => {
    const long = '"<>&'.repeat(500);
    const statuses = statusesOf(1000, { state: 'stalled', message: long, details: [long, long] });
    const queue = statuses.map(({ name }) => `llm/${name}`);
    const pools = Array.from({ length: 40 }, (_, at) => ({
      group: `group-${at}`,
      gpus: 8,
      held: 8,
      reserved: 8,
      queue,
    }));
    board.store.write('', { statuses, pools });
    const parts = await Promise.all(['/', '/style.css', '/live.js'].map((path) => ask(path)));
    assert.ok(Buffer.byteLength(parts.map(({ body }) => body).join('')) < 1e6);
    assert.match(parts[0].body, /1000 graphs need a person[^]*Page 1 of 10/);
    assert.match((await ask('/?page=10')).body, />llm\/model-999</);
  });

  it('answers only under its own names, and only to reads', async () => {
    for (const [host, code] of Object.entries({
      'localhost:1': 200,
      '[::1]:1': 200,
      'other.example': 403,
      '127.0.0.1.example:1': 403,
    }))
      assert.equal((await ask('/api/graphs', { headers: { host } })).code, code, host);
    assert.equal((await ask('/', { method: 'POST' })).code, 405);
    assert.match((await ask('/')).headers['content-security-policy'], /^default-src 'none'; script-src 'self';/);
  });

  it('takes a link that makes no sense', async () => {
    const codes = ['/?page=-1&show=x&q=a&q=b', '/?page=1e9', '/graph', '/graph?name=llm/none'].map((path) => ask(path));
    assert.deepEqual(
      (await Promise.all(codes)).map(({ code }) => code),
      [200, 200, 404, 404],
    );
  });

  it("hides credentials in a syncer's words, and tells a script that its data is stale", async () => {
    board.store.write('', {
      statuses: [statusOf(0, { details: ['failed: helm --password hunter22'] })],
      failure: 'no route',
    });
    const { graphs, stale } = JSON.parse((await ask('/api/graphs')).body);
    assert.deepEqual([graphs[0].details, stale], [['failed: helm --password ‹hidden-1›'], ['no route']]);
  });
});

describe("the dashboard's watcher", () => {
  const open = () => new Watcher({ cluster: { list: async () => [] } as any });
  const report = async (watcher, reason, now) =>
    (await watcher.report({ statuses: [statusOf(0, { reason })], graphs: [], projects: [], view: {}, now }))[0].reason;

  it('calls a cluster ahead only once a fetch has had time to catch up', async () => {
    const watcher = open();
    await report(watcher, 'Soaking', 0);
    assert.equal(await report(watcher, 'ClusterAhead', 1000), 'Soaking');
    assert.equal(await report(watcher, 'ClusterAhead', 6000), 'ClusterAhead');
  });

  it('doubts a cluster that is yet to be read, or has gone silent', async () => {
    const watcher = open();
    assert.equal(doubtsAbout([watcher], 15).length, 1);
    await report(watcher, 'Soaking', 0);
    assert.deepEqual(doubtsAbout([watcher], 15, watcher.heardAt! + 20_000), []);
    assert.match(doubtsAbout([watcher], 15, watcher.heardAt! + 61_000)[0]!, /has not answered since/);
  });
});
