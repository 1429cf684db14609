import assert from 'node:assert/strict';
import { renderTemplate } from '../../../../generators/recipe/template/render.js';
import { parseDocuments } from '../../../../plugin/yaml/parse.js';
import { run, tempFolder } from '../../../support/cli.js';
import '../../../support/programs.js';

const Values = {
  off: false,
  zero: 0,
  blank: '',
  name: 'a+b',
  none: [],
  nothing: {},
  list: ['x', 'y'],
  map: { b: 2, a: { deep: 'yes' } },
};
const rendered = (source) => renderTemplate(source, 'file.yaml', { Values });

/** What Go's own engine must give too. */
const GO_CASES = [
  ['a \n {{- "b" -}} \n c', 'abc'],
  ['a {{ -3 }} {{/* "}} */}}b {{- /* x */ -}} c', 'a -3 bc'],
  ['{{ "}}" }}{{ `a\\n` }}{{ "\\"" }}', '}}a\\n"'],
  ['{{ range $v := .Values.list }}{{ $v }}{{ . }}{{ $.Values.zero }}{{ end }}', 'xx0yy0'],
  ['{{ range $k, $v := .Values.map }}{{ $k }}={{ $v }};{{ end }}', 'a=map[deep:yes];b=2;'],
  ['{{ range .Values.none }}x{{ else }}empty{{ end }}', 'empty'],
  [
    '{{ with .Values.map.a }}{{ .deep }}{{ end }}{{ with .Values.gone }}x{{ else }}{{ .Values.name }}{{ end }}',
    'yesa+b',
  ],
  ['{{ if .Values.off }}1{{ else if .Values.zero }}2{{ else if .Values.name }}3{{ else }}4{{ end }}', '3'],
  ['{{ if or .Values.blank .Values.none .Values.nothing .Values.gone }}true{{ else }}false{{ end }}', 'false'],
  ['{{ if and .Values.off .Values.name.field }}x{{ end }}{{ and 1 "last" }}{{ or 0 "first" 2 }}', 'lastfirst'],
  ['{{ $x := 1 }}{{ if true }}{{ $x := 2 }}{{ end }}{{ $x }}{{ if true }}{{ $x = 3 }}{{ end }}{{ $x }}', '13'],
  ['{{ index .Values "map" "a" "deep" }} {{ index .Values.list 1 }} {{ (index .Values "map").b }}', 'yes y 2'],
  ['{{ toString (index .Values "gone") }} {{ .Values.list }} {{ not .Values.off }}', '<nil> [x y] true'],
  ['{{ eq .Values.name "z" "a+b" }} {{ ne (toString .Values.off) "false" }}', 'true false'],
  ['{{ printf "%s-%d-%v%%%q" .Values.name 7 true "q" | replace "+" "_" | trunc 6 | trimSuffix "-" }}', 'a_b-7'],
  ['{{ trunc -2 "abc" }}{{ "x" | nindent 2 }}', 'bc\n  x'],
  ['{{ .Values.gone | default "d" }}{{ default "e" .Values.blank }}', 'de'],
];

describe('manifest templates', () => {
  for (const [source, expected] of GO_CASES) it(JSON.stringify(source), () => assert.equal(rendered(source), expected));

  it('agrees with the real Helm on all of those', async () => {
    const chart = tempFolder({
      'Chart.yaml': 'apiVersion: v2\nname: cases\nversion: 1.0.0\n',
      'values.yaml': JSON.stringify(Values),
      'templates/_cases.tpl': GO_CASES.map(([source], n) => `{{ define "c${n}" }}${source}{{ end }}`).join(''),
      'templates/results.yaml': `results: [${GO_CASES.map((_, n) => `{{ include "c${n}" . | toJson }}`)}]`,
    });
    const { stdout, stderr } = await run('helm', ['template', chart]);
    assert.deepEqual(
      parseDocuments(stdout, 'helm')[0]?.value,
      { results: GO_CASES.map(([, expected]) => expected) },
      stderr,
    );
  });

  it("keeps false and 0 in default, where Helm's would not", () => {
    assert.equal(rendered('{{ .Values.off | default true }} {{ default 5 .Values.zero }}'), 'false 0');
  });

  it('writes YAML with sorted keys that reads back the same', () => {
    assert.equal(rendered('{{ toYaml .Values.map }}'), "a:\n    deep: 'yes'\nb: 2");
    const awkward = [
      { b: 'y', a: '0644', c: '1e3', d: 'two\n\nlines\n', e: '', f: 'k: v', g: '0x1F', h: '1_000', i: '0o17' },
    ];
    const text = renderTemplate('top: {{- toYaml . | nindent 2 }}\n', 'file.yaml', awkward);
    assert.deepEqual(parseDocuments(text, 'file.yaml')[0].value, { top: awkward });
  });

  it('keeps text that Go would read as a number, as the real Helm does', async () => {
    const texts = '0B1 1_0e3 0X1F 0O17 -0B1 +0x_f 0_b1 1_.5 1e1_0 +_1 08 1E3 .5e3 1.2.3 8Gi 0B2'.split(' ');
    const values = { texts, keys: Object.fromEntries(texts.map((text) => [text, 1])) };
    const source = '{{ toYaml .Values }}';
    const chart = tempFolder({
      'Chart.yaml': 'apiVersion: v2\nname: cases\nversion: 1.0.0\n',
      'values.yaml': JSON.stringify(values),
      'templates/results.yaml': source,
    });
    const outputs = [
      (await run('helm', ['template', chart])).stdout,
      renderTemplate(source, 'file', { Values: values }),
    ];
    for (const output of outputs) {
      assert.deepEqual(parseDocuments(output, 'file')[0].value, values);
      assert.match(output, /- 1\.2\.3\n *- 8Gi\n *- 0B2/);
    }
  });

  const REFUSED: [string, RegExp][] = [
    ['a\n{{ .Values.gone }}', /^file\.yaml:2: \{\{ \.Values\.gone \}\}: the value is missing/],
    ['# {{ .Values.gone.deeper }}', /the value is missing/],
    ['{{ printf "%s" .Values.gone }}', /the value is missing/],
    ['{{ toYaml .Values.gone }}', /the value is missing/],
    ['{{ .Values.constructor }}', /the value is missing/],
    ['{{ if false }}\n\n{{ lookup "v1" }}{{ end }}', /^file\.yaml:3: .*unknown function "lookup"/],
    ['{{ "a" | quote }}', /unknown function "quote"/],
    ['{{ define "x" }}{{ end }}', /unknown function "define"/],
    ['{{ $nobody }}', /undefined variable \$nobody/],
    ['{{ .Values.name.field }}', /it is not a map/],
    ['{{ ne .Values.off "false" }}', /cannot compare false with "false"/],
    ['{{ nindent 2 .Values.map }}', /expected text/],
    ['{{ nindent 1000000000 "x" }}', /whole number up to 1000/],
    ['{{ default 1 }}', /default takes 2 arguments, not 1/],
    ['{{ .Values.name "x" }}', /is not a function/],
    ['{{ (not true }}', /parenthesis is not closed/],
    ['{{ }}', /a value is missing/],
    ['\n{{ if true }}x', /^file\.yaml:2: .*this if has no end/],
    ['{{ if true }}{{ else }}{{ else }}{{ end }}', /expected a plain else, then end/],
    ['{{ end }}', /no if, with or range to close/],
    ['{{ "open }}', /not closed/],
    ['{{ range .Values.name }}{{ end }}', /range needs a list or a map/],
  ];
  for (const [source, message] of REFUSED) {
    it(`refuses ${JSON.stringify(source)}`, () =>
      assert.throws(() => rendered(source), { name: 'InputError', message }));
  }
});
