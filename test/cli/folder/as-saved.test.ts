import assert from 'node:assert/strict';
import { run, tempFolder, WAVEGATE, wavegate } from '../../support/cli.js';
import { GRAPH } from '../../support/samples.js';
import { ANY_FILE, exported } from '../../support/saved-forms.js';

describe('files as people save them', () => {
  it('give one hash and one render from a folder, a file, standard input and a pipe', async () => {
    const input = ANY_FILE['a byte order mark'](ANY_FILE.CRLF(exported(GRAPH)));
    const cwd = tempFolder({ 'clean/graph.yaml': GRAPH, 'saved.txt': input });
    for (const command of ['hash', 'render']) {
      const [clean, ...others] = await Promise.all([
        ...['clean', 'saved.txt', '-'].map((path) => wavegate([command, path], { cwd, input })),
        run('bash', ['-c', '"$@" <(cat saved.txt)', 'bash', process.execPath, WAVEGATE, command], { cwd }),
      ]);
      assert.match(clean.stdout, /\b[0-9a-f]{8}\b/);
      for (const { code, stdout, stderr } of others) assert.deepEqual([code, stdout], [0, clean.stdout], stderr);
    }
  });
});
