import assert from 'node:assert/strict';
import { eventually, run } from '../../support/cli.js';
import { sharedControlPlane } from '../../support/control-plane.js';

describe('the test control plane', () => {
  let plane, namespace;
  before(async () => {
    plane = await sharedControlPlane();
    namespace = await plane.createNamespace('plane');
  });

  it('refuses unknown fields in a dry run, and stores nothing', async () => {
    const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings', namespace } };
    await plane.dryRun([configMap]);
    assert.equal(await plane.get(configMap), undefined);
    await assert.rejects(plane.dryRun([{ ...configMap, date: {} }]), /unknown field "date"/);
  });

  it('gives a service account no more than its roles allow', async () => {
    const env = { KUBECONFIG: await plane.kubeconfigFor(namespace, 'default') };
    const { stderr } = await run('kubectl', ['get', 'pods'], { env });
    assert.match(stderr, new RegExp(`Forbidden.*system:serviceaccount:${namespace}:default`));
  });

  it('runs the controller manager and the scheduler', async () => {
    const labels = { app: 'web' };
    const spec = { nodeSelector: { pool: 'none' }, containers: [{ name: 'main', image: 'web:1' }] };
    await plane.apply([
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'web', namespace },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
      },
    ]);
    const pods = () => plane.request('GET', `/api/v1/namespaces/${namespace}/pods`);
    const verdict = await eventually('a verdict', async () => (await pods()).items[0]?.status.conditions?.[0]);
    assert.equal(verdict.reason, 'Unschedulable');
  });
});
