import assert from 'node:assert/strict';
import { renderTemplate } from '../../../generators/recipe/template/render.js';
import { parseDocuments } from '../../../plugin/yaml/parse.js';
import { run, tempFolder } from '../../support/cli.js';
import { Values, GO_CASES } from '../../support/template-cases.js';

describe('manifest templates', () => {
  it('agree with the real Helm on every case that the unit tests pin', async () => {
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
});
