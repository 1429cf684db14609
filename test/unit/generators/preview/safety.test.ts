import assert from 'node:assert/strict';
import { Secrets } from '../../../../generators/preview/secrets.js';
import { code, fenced, prose } from '../../../../plugin/preview/markdown-text.js';

describe('secret values in a preview', () => {
  it('stay hidden in a Secret that is mistyped or badly indented', () => {
    const metadata = { name: 'keys', annotations: { owner: 'team' } };
    const reference = { kind: 'Secret', name: 'keys', valuesKey: 'values.yaml' };
    for (const slip of [
      { kind: 'secret', stringData: { a: 'hush' } },
      { stringdata: { a: 'hush' } },
      { a: 'hush' },
      { spec: { data: { a: 'hush' } } },
      { metadata: { ...metadata, stringData: { a: 'hush' } } },
      { metadata: { ...metadata, annotations: { owner: 'team', original: '{"data":{"a":"hush"}}' } } },
    ]) {
      const text = JSON.stringify(new Secrets().hide({ kind: 'Secret', metadata, ...slip }));
      assert.doesNotMatch(text, /hush/);
      assert.match(text, /"keys".*"team"/);
    }
    assert.deepEqual(new Secrets().hide(reference), reference);
  });

  it('keep apart two values that differ in a line break', () => {
    const { stringData } = new Secrets().hide({ kind: 'Secret', stringData: { a: 'hunter2\n', b: 'hunter2' } });
    assert.deepEqual(stringData, { a: '‹hidden-1›', b: '‹hidden-2›' });
  });

  it('are told from references and from words that only look like them', () => {
    const plain = {
      secretName: 'hf',
      existingSecret: 'grafana',
      automountServiceAccountToken: false,
      env: [{ name: 'HF_TOKEN', value: '$(OTHER)' }],
      args: ['--tokenizer', 'qwen', '--max-num-tokens', '8192', 'login --token $HF_TOKEN'],
    };
    assert.deepEqual(new Secrets().hide(plain), plain);
    const files = { 'a.yaml': 'db:\n  password: abc', 'b.json': '{"apiKey":"abc"}', 'c.sh': 'export MY_TOKEN=abc' };
    assert.doesNotMatch(JSON.stringify(new Secrets().hide(files)), /abc/);
  });
});

describe("users' text in Markdown", () => {
  it('cannot end a cell, a code span or a line', () => {
    assert.equal(code('@team/all [a](b)'), '`@team/all [a](b)`');
    assert.equal(code('a|`<b>\\\n\u202e'), '<code>a&#124;&#96;&#60;b&#62;&#92;\ufffd\ufffd</code>');
    assert.equal(prose('a_b | <i> `x`'), 'a&#95;b &#124; &#60;i&#62; `x`');
  });

  it('cannot end a fence', () => {
    assert.equal(fenced('diff', ['````', 'a\r```']), '`````diff\n````\na\ufffd```\n`````');
  });
});
