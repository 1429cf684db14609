import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../../../generators/base/limits.js';
import { tempFolder, wavegate } from '../../support/cli.js';
import { configMap, GRAPH, read } from '../../support/samples.js';

const HEAD = configMap('a');
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join('');
const nested = (levels) => `${HEAD}data: ${'['.repeat(levels)}${']'.repeat(levels)}`;
const doubling = (levels) =>
  `${HEAD}a0: &a0 [x, x]\n${times(levels, (at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]\n`)}`;
const graphs = (count) =>
  times(count, (at) => `---\napiVersion: nvidia.com/v1beta1\nkind: DynamoGraphDeployment\nmetadata: {name: g${at}}\n`);

/** A run that outgrows this heap crashes instead of exiting 2. */
async function assertRefused(path, message, input = '') {
  const env = { NODE_OPTIONS: '--max-old-space-size=256' };
  const { code, stdout, stderr } = await wavegate(['render', path], { env, input });
  assert.deepEqual([code, stdout], [2, ''], stderr.slice(0, 500));
  assert.match(stderr, message);
}

describe('limits', () => {
  for (const [what, text, message] of [
    ['nesting', () => nested(100_000), /a\.yaml:5: nested more than 100 levels/],
    [
      'nesting through aliases',
      () => `${HEAD}a0: &a0 []\n${times(120, (at) => `a${at + 1}: &a${at + 1} [*a${at}]\n`)}`,
      /nested more than 100/,
    ],
    ['aliases of aliases', () => doubling(60), /aliases expand this document by more than 4 MiB/],
    ['aliases of a long text', () => `${HEAD}a: &a ${'x'.repeat(1e6)}\nb: [${'*a,'.repeat(5000)}]`, /aliases expand/],
    ['aliases over many documents', () => times(200, () => `---\n${doubling(13)}`), /more than 64 MiB of input/],
    [
      'merge keys',
      () => `${HEAD}a: &a {${times(1000, (at) => `k${at}: 1,`)}}\nb:\n${'- <<: *a\n'.repeat(5000)}`,
      /merge keys expand/,
    ],
    [
      'values in a document',
      () => `${HEAD}a: [${'1,'.repeat(LIMITS.documentEntries)}]`,
      /more than 4000000 lines and commas/,
    ],
    ['graphs', () => graphs(LIMITS.graphs + 1), /more than 20000 graphs/],
    ['replicas', () => GRAPH.replace('replicas: 4', 'replicas: 10001'), /a\.yaml:16: .*limit of 10000 replicas/],
  ] as const) {
    it(`refuse too much in ${what}`, () => assertRefused(tempFolder({ 'a.yaml': text() }), message));
  }

  it('refuse too large a file, folder or pipe', async () => {
    const folder = tempFolder({ 'a.yaml': '', 'b.yaml': '' });
    for (const name of ['a.yaml', 'b.yaml']) truncateSync(join(folder, name), LIMITS.inputBytes / 2 + 1);
    await assertRefused(folder, /b\.yaml: more than 64 MiB of input/);
    truncateSync(join(folder, 'a.yaml'), 2 ** 32);
    await assertRefused(join(folder, 'a.yaml'), /a\.yaml: more than 64 MiB of input/);
    await assertRefused('-', /<stdin>: more than 64 MiB of input/, '#'.repeat(LIMITS.inputBytes + 1));
  });

  it('refuse an alias bomb before kustomize expands it', () => {
    const { faults } = read({ 'kustomization.yaml': 'resources: [a.yaml]', 'a.yaml': doubling(18) });
    assert.match(faults.join(), /^a\.yaml:1: aliases expand/);
  });

  it('leave room for real use', () => {
    for (const text of [nested(90), doubling(10)]) assert.deepEqual(read({ 'a.yaml': text }).faults, []);
    const { documents, faults } = read({ 'a.yaml': times(10_000, (at) => `---\n${GRAPH.replace('chat', `g${at}`)}`) });
    assert.deepEqual([documents.length, faults], [10_000, []]);
    assert.equal(documents.at(-1)!.origin.lineOf!(['spec']), 9999 * 34 + 6);
  });
});
