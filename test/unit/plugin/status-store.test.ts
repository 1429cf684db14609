import assert from 'node:assert/strict';
import { StatusStore } from '../../../plugin/controller/status-store.js';

describe('the status store', () => {
  it('lists the clusters in one order, whichever answers first', () => {
    for (const sites of [
      ['a', 'b'],
      ['b', 'a'],
    ]) {
      const store = new StatusStore();
      for (const name of sites) store.write(name, { statuses: [{ name }], pools: [{ name }] } as any);
      const inOrder = [{ name: 'a' }, { name: 'b' }];
      assert.deepEqual([store.statuses, store.pools], [inOrder, inOrder]);
    }
  });
});
