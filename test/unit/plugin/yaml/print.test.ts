import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { parseDocuments } from '../../../../plugin/yaml/parse.js';
import { printJson, printManifests, printYaml } from '../../../../plugin/yaml/print.js';

const WORDS = ['---', '...', '--', '\n', '\n\n', '\n  ', ': ', ' #', '<<', 'on', 'n', 'null', '0644', '1e3', '1:30'];
const PIECES = [...WORDS, '2024-01-01', "a'".repeat(200), ...' \t\r!"#$%&\'*,-./:=>?@[\\]_`{|}~a0é\u0085\u2028😀'];
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 4 }),
  fc.string({ unit: fc.constantFrom(..."aa1 :#'\n\n"), maxLength: 8 }),
  fc.constantFrom('name', 'spec', 'nvidia.com/gpu'),
);
const valuesWith = (texts, others) =>
  fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      texts,
      fc.oneof(fc.integer(), fc.constantFrom(null, true, false), others),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(texts, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;

function forAny(values, check) {
  const atEachDepth = (body) => [body, { spec: body }, { spec: { items: [{ body }] }, last: 1 }].forEach(check);
  fc.assert(fc.property(values, atEachDepth), { seed: 1, numRuns: 1500 });
}

describe('printing', () => {
  it('gives text that the library reads back as YAML 1.1 and 1.2, and that we read back', () => {
    forAny(valuesWith(text, fc.double({ min: -1e15, max: 1e15, noNaN: true })), (value) => {
      const printed = printYaml(value);
      assert.deepEqual(parseDocuments(printed, 'a.yaml')[0]?.value ?? null, value);
      // Under a header such as `|2`, the library alone drops last lines of spaces.
      if (printed.includes('|2') && /\n +\n/.test(printed)) return;
      assert.deepEqual(parse(printed, { version: '1.1' }), value);
      assert.deepEqual(parse(printed, { version: '1.2' }), value);
    });
  });

  it("gives the library's bytes wherever their styles agree", () => {
    const words = fc.string({
      unit: fc.constantFrom('on', 'x', 'é', '7', '/', ': ', ' #', '-', '*', '['),
      maxLength: 3,
    });
    const options = { compat: 'yaml-1.1', singleQuote: true, lineWidth: 0 } as const;
    forAny(valuesWith(words, fc.constant(['two\n\n lines\n', 'a\nb'])), (value) => {
      assert.equal(printYaml({ value }), stringify({ value }, { ...options, aliasDuplicateObjects: false }));
    });
  });

  it('keeps the released bytes where the library has another style', () => {
    for (const [value, printed] of [
      ['e7445414', 'e7445414'],
      ["it's: so", "'it''s: so'"],
      ['0O17', "'0O17'"],
      ['2024-1-1', "'2024-1-1'"],
      ['=', "'='"],
      [' ', '" "'],
      ['a\tb\nc', '"a\\tb\\nc"'],
      ['\0\x1b\x7f\x85\xa0\u2028\ufeff\ud800', '"\\0\\e\\x7F\\N\\_\\L\\uFEFF\\uD800"'],
      [' a\nb', '|2-\n   a\n  b'],
      ['a\n ', '|-\n  a\n   '],
      ['a\n\n', '|+\n  a\n\n...'],
      [{ 'a\nb': { c: 1 } }, '\n  ? "a\\nb"\n  : c: 1'],
      [[1e-7, 1e21, -0, NaN, undefined], '\n  - 1.e-7\n  - 1.e+21\n  - -0.0\n  - .nan\n  - null'],
    ] as const) {
      assert.equal(printYaml({ key: value }), `key:${printed.startsWith('\n') ? '' : ' '}${printed}\n`);
    }
  });

  for (const count of [0, 1, 19, 20, 21, 40, 41]) {
    it(`joins the chunks of ${count} manifests into one stream or one List`, () => {
      const items = Array.from({ length: count }, (_, at) => ({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: `map-${at}` },
      }));
      assert.equal(printManifests(items, 'json'), printJson({ apiVersion: 'v1', kind: 'List', items }));
      assert.equal(printManifests(items, 'yaml'), items.map((item) => `---\n${printYaml(item)}`).join(''));
    });
  }
});
