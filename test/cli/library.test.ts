import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { hash, render } from '../../generators/index.js';
import { graphYaml } from '../support/graph-yaml.js';
import { PROJECT, run, tempFolder, wavegate } from '../support/cli.js';

describe('the library', () => {
  it('renders and hashes as the command does, even an export with blanks and a status', async () => {
    const text = `${graphYaml('chat').replace('replicas: 2', 'replicas: 2\n      envs:')}status: {state: successful}\n`;
    const cwd = tempFolder({ 'graph.yaml': text, 'wavegate.yaml': 'namespace: inference' });
    const printed = async (...args) => JSON.parse((await wavegate([...args, '-o', 'json'], { cwd })).stdout);
    const given = { documents: [parse(text)], config: { namespace: 'inference' } };
    const { manifests } = render(given, { syncer: 'flux' });
    assert.deepEqual(JSON.parse(JSON.stringify(manifests)), (await printed('render', '--for', 'flux')).items);
    const [{ generation }] = (await printed('hash')).graphs;
    assert.deepEqual(hash(given), [{ name: 'chat', namespace: 'inference', generation }]);
    assert.deepEqual(given.documents, [parse(text)]);
  });
});

describe('the JSON schemas', () => {
  it('are what scripts/schema.ts writes', async () => {
    const written = tempFolder();
    await run(process.execPath, ['--import=tsx', 'scripts/schema.ts', written], { cwd: PROJECT });
    for (const name of ['wavegate.schema.json', 'wavegate.fleet.schema.json']) {
      const [committed, fresh] = [PROJECT, written].map((dir) => JSON.parse(readFileSync(join(dir, name), 'utf8')));
      assert.deepEqual(committed, fresh, 'run: npx tsx scripts/schema.ts');
    }
  });
});
