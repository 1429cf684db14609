import assert from 'node:assert/strict';
import { PROJECT, run } from '../support/cli.js';

describe('the bench', () => {
  // No other test runs it, and it shares their helpers.
  it('loads every row', async () => {
    const { code, stdout, stderr } = await run(process.execPath, ['--import=tsx', 'test/bench/main.ts', '--help'], {
      cwd: PROJECT,
    });
    assert.equal(code, 0, stderr);
    assert.match(stdout, /"thousand"/);
  });
});
