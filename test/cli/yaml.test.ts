import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseDocuments } from '../../plugin/yaml/parse.js';
import { printManifests } from '../../plugin/yaml/print.js';
import { run, tempFolder } from '../support/cli.js';

const HEAD = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n';
const valuesOf = (text) => parseDocuments(text, 'sample.yaml').map(({ value }): any => value);

/** What the real kubectl makes of each document. It needs no cluster for this. */
async function readByKubectl(input) {
  const args = ['patch', '--local', '--filename=-', '--type=merge', '--patch={}', '--output=json'];
  const { code, stdout, stderr } = await run('kubectl', args, { input });
  assert.equal(code, 0, stderr);
  return JSON.parse(`[${stdout.replaceAll('}\n{', '},{')}]`);
}

const SCALARS = [
  ...'y Y yes Yes YES yEs n N no NO on On ON off OFF true True TRUE tRUE false ~ null Null NULL nUll'.split(' '),
  ...'0 -0 +1 0644 -0644 0o17 0O17 089 0x1F 0X1f -0x1F 0b11 -0b11 1_000 1__0 0_7 0x_1 12345678 00000000'.split(' '),
  ...'1. .5 +.5 ._5 1.5 1.10 1e3 1E3 1.5e-3 1234e567 12e45678 1_0.5 1.2.3 1e 0x 1Gi 100m 25% 1,000'.split(' '),
  ...'1:30 190:20:30 2001-01-01 2001-1-1 2001-12-14T21:59:43Z << = inf NaN'.split(' '),
];

const FORMS = [
  'spec: [\n  "closed under its key",\n]',
  'spec:\n  a: {\n  b: 1\n  }\n  c: [\n    2\n]',
  'spec:\n  a: "goes on\n  under its key"\n  b: \'and\nfurther left\'',
  'spec:\n  a: &a {x: 1, z: 1}\n  b: &b {z: 2, w: 2}\n  c:\n    <<: [*a, *b]\n    x: 3',
  'spec:\n  a: &a {x: 1}\n  b:\n    name: b\n    x: 1\n    <<: *a',
  'spec: {on: 1, n: 2, 010: 3, "y": 4}',
  'spec: |\r\n  two\r\n  lines\r\n',
  'spec: >-\n  folded\n  text\n\n  here',
  'spec: !!str 0644',
];

describe('YAML, against the real programs', () => {
  it('reads scalars and layouts as kubectl does', async () => {
    const bodies = [...SCALARS.map((scalar) => `spec:\n  - ${scalar}`), ...FORMS];
    const text = bodies.map((body) => `${HEAD}${body}\n`).join('---\n');
    const [ours, theirs] = [valuesOf(text), await readByKubectl(text)];
    assert.equal(ours.length, bodies.length);
    bodies.forEach((body, at) => assert.deepEqual(ours[at], theirs[at], body));
  });

  it('writes text that kubectl, kustomize and we read back unchanged', async () => {
    // DEL, U+0085 and the key << are left out: kustomize mangles them on its way out, however they were written.
    const pieces = [...'019_.+-exob:#\'"\\ \t\n\r,[]{}&*!|>%@`?~é😀\u00a0\u2028\u2029\ufeff\u001b', '---', '${A}'];
    const random = fc.sample(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 }), { seed: 1, numRuns: 3000 });
    const texts = [...SCALARS, ...random];
    const keys = Object.fromEntries([...SCALARS, ...random.slice(0, 500)].map((key) => [key, 'x']));
    delete keys['<<'];
    const spec = { texts, keys, others: [0, -1, 0.5, 1e-7, 420, 2 ** 53 - 1, true, false, [], {}] };
    const manifest = { apiVersion: 'example.com/v1', kind: 'Sample', metadata: { name: 'sample' }, spec };
    const written = printManifests([manifest], 'yaml');

    const folder = tempFolder({ 'kustomization.yaml': 'resources: [sample.yaml]', 'sample.yaml': written });
    const built = await run('kustomize', ['build', folder]);
    assert.equal(built.code, 0, built.stderr.slice(-300));
    assert.deepEqual(valuesOf(written), [manifest]);
    assert.deepEqual(await readByKubectl(written), [manifest]);
    assert.deepEqual(await readByKubectl(built.stdout), [manifest]);
  });
});
