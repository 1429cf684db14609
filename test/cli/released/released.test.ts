import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import * as library from '../../../generators/index.js';
import { PROJECT, run, wavegate } from '../../support/cli.js';
import { copyOf, helpOf, libraryFacts, OUTPUTS, workersOf } from './cases.js';
import { assertKept, golden, helpFacts, RELEASED } from './facts.js';

const namesIn = (folder) => readdirSync(join(RELEASED, folder)).map((file) => parse(file).name);
const linesOf = (path) => golden(path).trimEnd().split('\n');

// Users' scripts and repositories rely on all of this. If a test fails, change the code, never the golden.
describe('what is released', () => {
  for (const name of namesIn('help')) {
    const command = name.split('.');
    it(`keeps the usage of ${command.join(' ')}`, async () =>
      assertKept(helpFacts(golden(`help/${name}.txt`)), helpFacts(await helpOf(PROJECT, command.slice(1)))));
  }

  // The status needs a cluster, so test/e2e checks its golden.
  for (const name of namesIn('json').filter((name) => name !== 'status')) {
    it(`keeps the JSON of ${name}`, async () => assertKept(linesOf(`json/${name}.txt`), await OUTPUTS[name](PROJECT)));
  }

  it("keeps the library's exports and results", () => assertKept(linesOf('library.txt'), libraryFacts(library)));

  it("keeps the library's types", async () => {
    const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --target ES2023 --module NodeNext --types node';
    const args = ['node_modules/typescript/bin/tsc', ...flags.split(' '), 'test/cli/released/library-types.ts'];
    const { code, stdout } = await run(process.execPath, args, { cwd: PROJECT });
    assert.equal(code, 0, stdout);
  });

  for (const name of namesIn('ledgers')) {
    it(`renders the same workers from the ledger ${name}, and asks for no new generation`, async () => {
      const released = JSON.parse(golden(`workers/${name}.json`));
      const workers = await workersOf(PROJECT, name);
      // A new annotation on a workload restarts nothing.
      for (const [at, { metadata }] of workers.entries()) {
        const known = Object.keys(released[at]?.metadata.annotations ?? {});
        metadata.annotations = Object.fromEntries(known.map((key) => [key, metadata.annotations[key]]));
      }
      assert.deepEqual(workers, released);
      const { stdout } = await wavegate(['hash', '-o', 'json'], { cwd: copyOf(`ledgers/${name}`) });
      assert.equal(JSON.parse(stdout).graphs[0].recorded, true);
    });
  }
});
