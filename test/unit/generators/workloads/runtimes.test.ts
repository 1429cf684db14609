import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocuments } from '../../../../plugin/yaml/parse.js';
import { beta, envOf, render, worker, workerPodOf } from '../../../support/graphs.js';
import { PROJECT } from '../../../support/cli.js';

const read = (file, version = 'VERSION') =>
  parseDocuments(
    readFileSync(join(PROJECT, 'fixtures/runtimes', file), 'utf8').replaceAll('VERSION', version),
    file,
  ).map(({ value }) => value);

describe('runtime gates (dynamo 3.3)', () => {
  // These files never change. A new default needs a gate on a runtime that is not released yet.
  for (const version of ['1.1.1', '1.2.0', '1.3.0', '1.4.0', '1.5.0', 'nightly']) {
    it(`leave the rendering of ${version} as it was`, () =>
      assert.deepEqual(render(read('graph.yaml', version)).workloads, read(`${version}.yaml`)));
  }

  it('open from 1.5.0 on, by the override before the tag', () => {
    function gatesOf(tag, runtimeVersionOverride?) {
      const [main] = workerPodOf(beta([worker({ main: { image: `r:${tag}` }, runtimeVersionOverride })])).containers;
      return [envOf(main).DYN_HEALTH_CHECK_ENABLED, main.livenessProbe.failureThreshold];
    }
    for (const gates of [gatesOf('1.4.9'), gatesOf('latest'), gatesOf('1.5.0', '1.4.0')])
      assert.deepEqual(gates, ['false', 1]);
    for (const gates of [gatesOf('1.5.0-rc.1'), gatesOf('1.10.0'), gatesOf('latest', '1.5.0')])
      assert.deepEqual(gates, ['true', 3]);
  });
});
