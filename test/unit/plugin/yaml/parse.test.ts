import assert from 'node:assert/strict';
import { parseDocuments } from '../../../../plugin/yaml/parse.js';
import { printYaml } from '../../../../plugin/yaml/print.js';

const parse = (text) => parseDocuments(text, 'a.yaml');
const valuesOf = (text) => parse(text).map(({ value }) => value);

describe('parseDocuments', () => {
  it('leaves out empty documents, and takes directives, end marks and a stream of JSON objects', () => {
    assert.deepEqual(valuesOf(''), []);
    assert.deepEqual(valuesOf('---\n# none\n---\na: 1\n...\n--- # more\nb: 2\n---\n'), [{ a: 1 }, { b: 2 }]);
    assert.deepEqual(valuesOf('%YAML 1.1\n---\na: 1\n...\n%YAML 1.1\n---\nb: 2\n'), [{ a: 1 }, { b: 2 }]);
    assert.deepEqual(valuesOf('{\n\t"a": 1\n}\n{"b":2}\r\n{"c":3}'), [{ a: 1 }, { b: 2 }, { c: 3 }]);
    assert.deepEqual(valuesOf('a: |\n  x\n  ---\n  y\n----: 1'), [{ a: 'x\n---\ny\n', '----': 1 }]);
  });

  it('gives the released values where the library alone would not', () => {
    for (const [text, json] of [
      ['a: &a {x: 1, z: 2}\nb: {k: 0, <<: *a, m: 3, x: 4}', '{"a":{"x":1,"z":2},"b":{"k":0,"x":4,"z":2,"m":3}}'],
      ['a:\n  b: [\n"x\ny", {c:\n1}]\n  d: |\n    z\n', '{"a":{"b":["x y",{"c":1}],"d":"z\\n"}}'],
      ['a: |1\n  x\n  \nb: 1', '{"a":" x\\n \\n","b":1}'],
      ['a: "x\\\n\n  y"', '{"a":"xy"}'],
      ['a:\n\t\nb: 1\rc: 2\n\ufeff---\n', '{"a":null,"b":1,"c":2}'],
      ['__proto__: {x: 1}\n~: 2', '{"__proto__":{"x":1},"null":2}'],
    ]) {
      assert.equal(JSON.stringify(valuesOf(text)), `[${json}]`, text);
    }
  });

  it('finds the line of a field, or of its nearest ancestor', () => {
    const lines = [
      'x: 1',
      '---',
      '# note',
      'a: &a',
      '  b: [',
      '    1,',
      '    2',
      '  ]',
      'c:',
      '  - d: 1',
      '    e:',
      'f: *a',
    ];
    for (const ending of ['\n', '\r\n']) {
      const { lineOf } = parse(lines.join(ending))[1]!.origin;
      const paths = [[], ['a', 'b'], ['a', 'b', 1], ['c', 0], ['c', 0, 'e'], ['c', 7, 'e'], ['f', 'b'], ['none']];
      assert.deepEqual(paths.map(lineOf!), [4, 5, 7, 10, 11, 9, 12, 4]);
    }
  });

  it('reports each broken document at its line', () => {
    assert.throws(() => parse('a: 1\na: 2\n---\nok: 1\n---\nb:\n\t- 1\n'), {
      message: /^a\.yaml:2: this key appears twice.*\na\.yaml:7: not valid YAML: .*tab/,
    });
  });

  for (const [what, text, message] of [
    ['a duplicate key in JSON', '{"a": 1,\n"a": 2}', /^a\.yaml:2: this key appears twice/],
    ['an open quote', 'a: "x\nb: 1\nc: 2\n', /^a\.yaml:1: a quote or bracket is still open/],
    ['an open bracket', 'a: [1,\nb: 1\nc: 2\n', /^a\.yaml:2: a quote or bracket is still open/],
    ['a line that is indented too far', 'a:\n  b: 1\n   c: 2\n', /^a\.yaml:3: .*bad indentation/],
    ['a missing comma in JSON', '{"a": 1\n"b": 2}', /^a\.yaml:2: .*comma/],
    ['a control character', 'a: 1\nb: x\0', /^a\.yaml:2: .*control character/],
    ['two keys that are read alike', '1: a\n"1": b', /^a\.yaml:2: this key appears twice/],
    ['a merge of text', 'a:\n  <<: b', /^a\.yaml:2: "<<" merges only a mapping/],
    ['a fault after a bracket closed under its key', 'a: [\n  1\n]\nb: 1\nb: 2', /^a\.yaml:5: this key appears twice/],
    ['an unfilled template', 'a: {{ .Values.a }}', /^a\.yaml:1: .*template/],
    ['an integer that would be rounded', 'a:\n  b: 9007199254740993', /^a\.yaml:2: a\.b: .*put it in quotes/],
    ['a Markdown fence', '```yaml\na: 1\n```', /^a\.yaml:1: a Markdown code fence/],
    ['a no-break space', 'a:\u00a01\nb: 2', /^a\.yaml:1: a no-break space/],
    ['a comment in JSON', '// Note\n{\n  "a": 1\n}', /^a\.yaml:1: neither YAML nor JSON has this kind of comment/],
    ['infinity', 'a: [.inf]', /^a\.yaml:1: a\[0\]: .*finite/],
    ['a field that a later merge key contests', 'a: &a {x: 1}\nb:\n  x: 2\n  <<: *a', /^a\.yaml:3: b\.x: .*move "<<"/],
    ['an alias inside its own anchor', 'a: &a [*a]', /nested more than 100 levels/],
  ] as const) {
    it(`refuses ${what}`, () => assert.throws(() => parse(text), { message }));
  }

  it('never quotes the text in a fault', () => {
    for (const value of [
      '*hunter2',
      '!hunter2 x',
      '!!int hunter2',
      '!h!hunter2 x',
      '"hunter2',
      'hunter2: x',
      '[hunter2',
      '|hunter2',
      '"x" hunter2',
      '"\\Uhunter2"',
      ']hunter2',
    ]) {
      assert.throws(
        () => parse(`stringData:\n  password: ${value}\n`),
        (error: Error) => error.name === 'InputError' && !error.message.includes('hunter2'),
      );
    }
  });
});

describe('printYaml', () => {
  it('writes no aliases, no folded lines and no undefined fields', () => {
    const shared = { text: 'word '.repeat(40).trim() };
    const block = `\n  text: ${shared.text}\n`;
    assert.equal(printYaml({ a: shared, b: shared, c: undefined }), `a:${block}b:${block}`);
  });
});
