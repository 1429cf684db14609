import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { abandonment, frontendRelease, promotion } from '../../../../generators/policy/orders.js';
import { printYaml } from '../../../../plugin/yaml/print.js';
import { writeFiles } from '../../../support/cli.js';
import { dgd, edit, load, object, recordedFolder, render, workersIn } from '../../../support/folder.js';
import { parseAll } from '../../../support/yaml.js';
import { Canary } from '../policy/canary.js';

describe('frontend: last', () => {
  /** The frontend reads the ConfigMap and the Secret of these names, and the ConfigMap holds its tag. */
  function source(tag, { map = 'routes', secret = 'key', replicas = 1 } = {}) {
    const [graph]: any[] = parseAll(dgd({ tag, frontendTag: tag }));
    const [frontend] = graph.spec.components;
    frontend.replicas = replicas;
    frontend.podTemplate.spec.containers[0].envFrom = [
      { configMapRef: { name: map } },
      { secretRef: { name: secret } },
    ];
    return {
      'graph.yaml': printYaml(graph),
      'map.yaml': object('ConfigMap', map, { data: { tag } }),
      'secret.yaml': object('Secret', secret),
    };
  }
  function edited(options?) {
    const s = new Canary({ frontend: 'last', steps: [{ replicas: 1 }] });
    writeFiles(s.folder, source('1.3.0'));
    writeFiles(s.run().folder, source('1.4.0', options));
    return s;
  }
  function frontendOf({ folder }) {
    const objects = render(folder);
    const { spec } = objects.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === 'chat-frontend');
    const maps = objects.filter(({ data }) => data?.tag).map(({ metadata, data }) => `${metadata.name}=${data.tag}`);
    return [spec.replicas, spec.template.spec.containers[0].image.split(':')[1], ...maps.sort()].join(' ');
  }

  it('keeps the template and its ConfigMap, but not the count, until the workers have rolled', () => {
    const s = edited({ replicas: 2 });
    assert.deepEqual([frontendOf(s), frontendOf(s.run())], Array(2).fill('2 1.3.0 routes=1.3.0'));
    assert.match(s.assess().statuses[0].details.join(), /its frontends wait for the workers/);
    assert.equal(frontendOf(s.order(promotion).run()), '2 1.4.0 routes=1.4.0');
  });

  it('keeps them after an abort, with a ConfigMap that has left the source, until they are released', () => {
    const s = edited({ map: 'other' }).run().order(abandonment).run();
    assert.deepEqual([s.counts, frontendOf(s)], ['1.3.0:2', '1 1.3.0 other=1.4.0 routes=1.3.0']);
    s.order((trial) => frontendRelease(trial, true)).run();
    assert.deepEqual([s.counts, frontendOf(s)], ['1.3.0:2', '1 1.4.0 other=1.4.0']);
  });

  it('refuses a source that drops a Secret which a held frontend needs, and only while it is held', () => {
    const s = edited({ secret: 'other' });
    assert.throws(() => s.project, /graph\.yaml:\d+: metadata.name: the Secret key has left the source/);
    edit(s.folder, 'graph.yaml', (text) => text.replace('vllm:1.4.0', 'vllm:1.3.0'));
    assert.equal(frontendOf(s), '1 1.4.0 routes=1.4.0');
  });
});

describe('the rollout settings', () => {
  it("change no worker's template, whether it is recorded or not", () => {
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    const templates = () =>
      JSON.stringify(workersIn(render(folder)).map(({ metadata, spec }) => [metadata.name, spec]));
    const before = templates();
    const checks = [{ compare: 'itl', maxRatio: 2 }];
    const rollout = { routable: true, frontend: 'last', steps: [{ percent: 5 }], checks, onFailure: 'rollback' };
    writeFiles(folder, { 'wavegate.yaml': printYaml({ rollout }) });
    assert.deepEqual([templates(), load(folder).warnings], [before, []]);
    rmSync(join(folder, '.wavegate'), { recursive: true });
    assert.equal(templates(), before);
  });
});

describe('the warning of version skew', () => {
  /** `frontend`, the frontends' and the workers' tags before and after, and the pair that is too far apart. */
  const CASES = [
    ['first', '1.3.0 1.3.0', '1.5.0 1.5.0', undefined],
    ['first', '1.3.0 1.3.0', '1.6.0 1.6.0', '1.6.0 1.3.0'],
    ['last', '1.3.0 1.3.0', '1.6.0 1.6.0', '1.3.0 1.6.0'],
    ['last', '1.3.0 1.3.0', '1.7.0 1.4.0', '1.7.0 1.4.0'],
    ['last', '1.5.0 1.3.0', '1.7.0 1.7.0', undefined],
    ['first', '1.3.0 1.3.0', '1.6.0 1.3.0', '1.6.0 1.3.0'],
    ['first', '0.9.0 0.9.0', '1.1.0 1.1.0', undefined],
    ['first', '1.3.0 latest', '1.3.0 2025.1.0', undefined],
  ];
  const graphOf = (tags) => ({ 'graph.yaml': dgd({ frontendTag: tags.split(' ')[0], tag: tags.split(' ')[1] }) });
  for (const [frontend, before, after, far] of CASES) {
    it(`names ${far ?? 'nothing'} from ${before} to ${after}, with the frontends ${frontend}`, () => {
      const folder = recordedFolder({ 'wavegate.yaml': `rollout: {frontend: ${frontend}}`, ...graphOf(before) });
      const messages = load(writeFiles(folder, graphOf(after))).warnings.map(({ message }) => message);
      const named = /frontends of Dynamo (\S+) beside workers of (\S+),/.exec(messages.join());
      assert.equal(named?.slice(1).join(' '), far);
    });
  }
});
