import assert from 'node:assert/strict';
import { Counter } from 'prom-client';
import { createRegistry, listen, monitoredApp } from '../../../../plugin/system/http.js';

describe('the health and metrics endpoints', () => {
  it("serve the caller's metrics beside the process's own, until closed", async () => {
    const registry = createRegistry();
    new Counter({ name: 'example_total', help: 'An example.', registers: [registry] }).inc(3);
    const { url, close } = await listen(monitoredApp(registry), '127.0.0.1:0');
    try {
      assert.equal(await (await fetch(`${url}/healthz`)).text(), 'ok\n');
      const metrics = await (await fetch(`${url}/metrics`)).text();
      assert.match(metrics, /^example_total 3$/m);
      assert.match(metrics, /^process_resident_memory_bytes /m);
      await assert.rejects(listen(monitoredApp(registry), new URL(url).host), /cannot listen on .*EADDRINUSE/);
    } finally {
      await close();
    }
    await assert.rejects(fetch(`${url}/healthz`));
  });

  for (const address of ['8080', ':8080', '127.0.0.1', '127.0.0.1:65536', 'http://127.0.0.1:80']) {
    it(`refuse the address ${address}`, () =>
      assert.rejects(listen(monitoredApp(createRegistry()), address), /is not HOST:PORT/));
  }
});
