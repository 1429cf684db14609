import assert from 'node:assert/strict';
import { renderTemplate } from '../../../../generators/recipe/template/render.js';
import { parseDocuments } from '../../../../plugin/yaml/parse.js';
import { Values, GO_CASES } from '../../../support/template-cases.js';
const rendered = (source) => renderTemplate(source, 'file.yaml', { Values });

describe('manifest templates', () => {
  for (const [source, expected] of GO_CASES) it(JSON.stringify(source), () => assert.equal(rendered(source), expected));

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
