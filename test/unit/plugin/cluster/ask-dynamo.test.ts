import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { askMetrics, askRouting } from '../../../../plugin/cluster/ask-dynamo.js';
import { Cluster } from '../../../../plugin/cluster/client.js';
import { MISBEHAVIOURS, serve } from '../../../support/dynamo-answers.js';

describe('asking a pod through the API server', () => {
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  after(() => ending.abort());
  const pod = (name) => ({ namespace: 'llm', name, port: 8000 });

  async function clusterThat(answer) {
    const mock = await serve(answer, ending.signal);
    const credentials = { server: `http://127.0.0.1:${mock.port}`, current: async () => ({}), discard() {} };
    return { cluster: new Cluster(credentials, 30), asked: mock.asked };
  }

  for (const [title, [problem, answer]] of Object.entries(MISBEHAVIOURS)) {
    it(`gets a problem in our own words, and asks once, if it ${title}`, async () => {
      const { cluster, asked } = await clusterThat(answer);
      const limit = title === 'hangs' ? AbortSignal.timeout(50) : ending.signal;
      const result = await askMetrics(cluster, pod('w'), limit);
      assert.match(result.problem!, problem);
      assert.doesNotMatch(JSON.stringify(result), /hush/);
      if (title !== 'hangs') assert.deepEqual(asked, ['/api/v1/namespaces/llm/pods/w:8000/proxy/metrics']);
    });
  }

  async function routesOf(models, adapters = {}) {
    const namespaces = { whole: { ready: true, worker_types: { decode: { workers: 2 } } }, half: { ready: false } };
    const bodies = { '/v1/models': { data: models.map((id) => ({ id })) }, '/v1/loras': { loras: adapters } };
    const pathIn = (url) => url.split('/proxy')[1];
    const { cluster, asked } = await clusterThat((response, url) =>
      response.end(JSON.stringify(bodies[pathIn(url)] ?? { namespaces })),
    );
    const { routes } = await askRouting(cluster, { frontends: [pod('f')], adapterHosts: [pod('w')] }, ending.signal);
    return { ...routes.get('f')!, asked: asked.map(pathIn) };
  }

  it('takes the complete generations of base models for routes, and encodes their names', async () => {
    const model = 'Qwen/a b?c#d%2e\n';
    assert.deepEqual(await routesOf([model, 'tuned'], { tuned: {} }), {
      value: [{ model, dynamoNamespace: 'whole', workers: new Map([['decode', 2]]) }],
      asked: ['/v1/models', '/v1/loras', '/v1/models/Qwen%2Fa%20b%3Fc%23d%252e%0A/ready'],
    });
  });

  it('asks about no model if a name has a dot segment or is no text, or if there are too many', async () => {
    for (const models of [['..'], ['a/../b'], ['a\\.'], ['\ud800'], [''], Array.from(Array(101).keys(), String)]) {
      const { value, asked } = await routesOf(models);
      assert.deepEqual([value, asked.filter((path) => path.endsWith('/ready'))], [undefined, []], models[0]);
    }
  });
});
