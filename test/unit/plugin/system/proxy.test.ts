import assert from 'node:assert/strict';
import { proxyFor } from '../../../../plugin/system/proxy.js';

describe('NO_PROXY', () => {
  const saved = process.env;
  before(
    () =>
      (process.env = {
        HTTPS_PROXY: 'http://proxy.test:3128',
        NO_PROXY: 'corp.test, .svc,10.96.0.0/12,fd00::/8,192.0.2.7',
      }),
  );
  after(() => (process.env = saved));

  const DIRECT = [
    'corp.test',
    'api.corp.test',
    'kubernetes.default.svc',
    '10.96.0.1',
    '[fd00::1]',
    '192.0.2.7',
    'localhost',
  ];
  for (const host of [...DIRECT, 'notcorp.test', '10.112.0.1', '192.0.2.8']) {
    it(`${DIRECT.includes(host) ? 'covers' : 'does not cover'} ${host}`, () =>
      assert.equal(proxyFor(`https://${host}:6443`), DIRECT.includes(host) ? undefined : 'http://proxy.test:3128'));
  }
});
