import assert from 'node:assert/strict';
import { run, shell, tempFolder, wavegate } from '../support/cli.js';
import { startControlPlane } from '../support/control-plane.js';
import { toYaml } from '../support/yaml.js';
import { hpaFor } from './autoscaler.js';
import { decode, graphSource } from './harness/graph-source.js';

describe('with kubectl, on a real API server,', () => {
  let plane;
  before(async function () {
    this.timeout(0);
    plane = await startControlPlane();
  });
  after(() => plane?.stop());
  const kubectl = (args, input?) => run('kubectl', args.split(' '), { input, env: { KUBECONFIG: plane.kubeconfig } });

  it('the CRDs are created where there are none, and replace none that is there', async () => {
    const { stdout: crds } = await wavegate(['install', '--crds']);
    assert.equal((await kubectl('create -f -', crds)).code, 0);
    const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/dynamoworkermetadatas.nvidia.com';
    await plane.request('PATCH', path, { spec: { names: { shortNames: ['theirs'] } } });
    for (const verb of ['create', 'replace', 'apply --server-side --force-conflicts', 'apply']) {
      assert.notEqual((await kubectl(`${verb} -f -`, crds)).code, 0, verb);
      assert.deepEqual((await plane.request('GET', path)).spec.names.shortNames, ['theirs']);
    }
  }).timeout(0);

  for (const [firstApply, flags] of Object.entries({ 'client-side': '', 'server-side': ' --server-side' })) {
    it(`a frontend that was applied ${firstApply} goes to its autoscaler, and is never reset to 1`, async () => {
      const namespace = await plane.createNamespace('frontend');
      const graph = { ...decode('a'), frontend: { replicas: 3, image: '1.4.0' } };
      const cwd = tempFolder({ 'wavegate.yaml': `namespace: ${namespace}\n`, 'llm.yaml': graphSource('llm', graph) });
      const inFolder = (script) => shell(script, { cwd, env: { KUBECONFIG: plane.kubeconfig } });
      const path = `/apis/apps/v1/namespaces/${namespace}/deployments/llm-frontend`;
      /** Gives the rendered count, and the live one after it is applied. */
      async function step(how = ' --server-side --force-conflicts') {
        const { stdout } = await inFolder('wavegate render -o json');
        assert.equal((await kubectl(`apply${how} --field-manager=syncer -f -`, stdout)).code, 0);
        await inFolder('wavegate advance');
        const rendered = JSON.parse(stdout).items.find(
          ({ kind, metadata }) => kind === 'Deployment' && metadata.name === 'llm-frontend',
        );
        return [rendered.spec.replicas, (await plane.request('GET', path)).spec.replicas];
      }
      await inFolder('git init -q && wavegate init && git add . && git commit -qm first');
      assert.deepEqual(await step(flags), [3, 3]);

      const hpa = toYaml(hpaFor(namespace, { apiVersion: 'apps/v1', kind: 'Deployment', name: 'llm-frontend' }));
      await shell(
        'cat > hpa.yaml && echo "autoscaling: {max: 4}" >> wavegate.yaml && git add . && git commit -qm scale',
        { cwd, input: hpa },
      );
      assert.deepEqual(
        [await step(), await step()],
        [
          [3, 3],
          [3, 3],
        ],
      );
      await plane.request('PATCH', `${path}/scale?fieldManager=hpa`, { spec: { replicas: 5 } });
      await inFolder('wavegate advance');
      assert.deepEqual(
        [await step(), await step()],
        [
          [5, 5],
          [undefined, 5],
        ],
      );
    }).timeout(0);
  }
});
