import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../support/cli.js';

const read = (file) => readFileSync(join(PROJECT, file), 'utf8');

describe('the image', () => {
  it('has the Helm and the Kustomize that the tests run', () => {
    for (const program of ['helm', 'kustomize']) {
      const [, version] = new RegExp(`${program}[-:]v([\\d.]+)`).exec(read('Dockerfile'))!;
      assert.ok(read('test/support/programs.ts').includes(`${program}=${version}'`), program);
    }
  });

  it('copies only files that exist and that .dockerignore lets through', () => {
    const copied = [...read('Dockerfile').matchAll(/^COPY ([^-].*) \S+$/gm)].flatMap(([, paths]) => paths.split(' '));
    assert.deepEqual(
      copied.sort(),
      read('.dockerignore')
        .match(/(?<=^!).+/gm)!
        .sort(),
    );
    assert.deepEqual(
      copied.filter((path) => !existsSync(join(PROJECT, path))),
      [],
    );
  });
});
