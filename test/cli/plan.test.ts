import assert from 'node:assert/strict';
import { dgd, object, recordedFolder } from '../support/folder.js';
import { wavegate, writeFiles } from '../support/cli.js';

describe('a plan', () => {
  it('hides credentials in text and JSON, and still shows which fields changed', async () => {
    const source = (word) => {
      const env = [
        { name: 'HF_TOKEN', value: `hf_${word}` },
        { name: 'PLAIN', value: `shared-${word}` },
      ];
      const secret = object('Secret', 'keys', { stringData: { a: 'shared-hunter1', b: 'shared-hunter2' } });
      const graph = dgd({ tag: `1.3.${word.at(-1)}`, main: { env, args: ['--api-key', `key-${word}`] } });
      return { 'graph.yaml': graph, 'secret.yaml': secret };
    };
    const cwd = writeFiles(recordedFolder(source('hunter1')), source('hunter2'));
    for (const format of ['text', 'json']) {
      const { stdout } = await wavegate(['plan', '-o', format], { cwd });
      assert.doesNotMatch(stdout, /hunter/);
      assert.match(stdout, /HF_TOKEN[^]*?"‹hidden-(\d+)›"[^‹]*"‹hidden-(?!\1›)\d+›"/);
      assert.match(stdout, /vllm:1\.3\.2/);
    }
  });
});
