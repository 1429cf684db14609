// Writes the goldens that fixtures/released lacks, from a release's checkout that was built with `--library`.
import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { play } from '../../e2e/harness/scenario.js';
import { startWorld } from '../../e2e/harness/world.js';
import { statusFacts } from '../../e2e/released-status.js';
import { writeFiles } from '../../support/cli.js';
import { helpOf, libraryFacts, OUTPUTS, workersOf } from './cases.js';
import { RELEASED } from './facts.js';

const checkout = resolve(process.argv[2]);
const lines = (facts) => `${facts.join('\n')}\n`;

async function record(path, content) {
  if (!existsSync(join(RELEASED, path))) writeFiles(RELEASED, { [path]: await content() });
}

async function recordHelp(command: string[]) {
  const help = await helpOf(checkout, command);
  await record(`help/${['wavegate', ...command].join('.')}.txt`, () => help);
  for (const [, name] of (help.split('\nCommands:')[1] ?? '').matchAll(/^ {2}(\w+)/gm)) {
    if (name !== 'help') await recordHelp([...command, name]);
  }
}

await recordHelp([]);
for (const [name, factsOf] of Object.entries(OUTPUTS)) {
  await record(`json/${name}.txt`, async () => lines(await factsOf(checkout)));
}
await record('json/status.txt', async () => {
  const world = await startWorld();
  let facts;
  await play(world, {}, async (s) => (facts = await statusFacts(checkout, s))).finally(() => world.stop());
  return lines(facts);
});
await record('library.txt', async () => lines(libraryFacts(await import(join(checkout, 'dist/index.js')))));
for (const name of readdirSync(join(RELEASED, 'ledgers'))) {
  await record(`workers/${name}.json`, async () => `${JSON.stringify(await workersOf(checkout, name), null, 2)}\n`);
}
