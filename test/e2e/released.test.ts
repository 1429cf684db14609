import { assertKept, golden } from '../cli/released/facts.js';
import { PROJECT } from '../support/cli.js';
import { scenario } from './harness/scenario.js';
import { statusFacts } from './released-status.js';

// Users' scripts rely on this. If the test fails, change the code, never the golden.
describe('what is released', () => {
  scenario('keeps the JSON of status', {}, async (s) =>
    assertKept(golden('json/status.txt').trimEnd().split('\n'), await statusFacts(PROJECT, s)),
  );
});
