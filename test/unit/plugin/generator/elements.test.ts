import assert from 'node:assert/strict';
import { applicationNameForPath } from '../../../../plugin/generator/elements.js';

describe("an Application's name", () => {
  it('is a DNS label that never changes, whatever the path', () => {
    assert.deepEqual(
      ['a/B_c', '模型', `${'long/'.repeat(20)}a`, `${'long/'.repeat(20)}b`].map(applicationNameForPath),
      [
        'a-b-c',
        'c98e118e',
        'long-long-long-long-long-long-long-long-long-long-long-517b88da',
        'long-long-long-long-long-long-long-long-long-long-long-c986a8c7',
      ],
    );
  });
});
