import assert from 'node:assert/strict';
import { tempFolder } from '../support/cli.js';
import { sharedControlPlane } from '../support/control-plane.js';
import { dgd, object, render } from '../support/folder.js';
import { render as renderRecipe } from '../support/recipes.js';

const job = (metadata, image = 'a') => `apiVersion: batch/v1\nkind: Job\nmetadata: ${metadata}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: ${image}}]}}}`;

describe('the API server', () => {
  it("takes a hook that had no name, a large ConfigMap's copy, and a recipe's hook Job after a change", async () => {
    const plane = await sharedControlPlane();
    const namespace = await plane.createNamespace('neighbours');
    const objects = render(
      tempFolder({
        'wavegate.yaml': `namespace: ${namespace}`,
        'graph.yaml': dgd({ main: { envFrom: [{ configMapRef: { name: 'cfg' } }] } }),
        'cfg.yaml': object('ConfigMap', 'cfg', { data: { A: 'a'.repeat(300_000) } }),
        'hook.yaml': job(`{generateName: ${'w'.repeat(60)}-, annotations: {argocd.argoproj.io/hook: PreSync}}`),
      }),
    );
    const [first, second] = ['a', 'b'].map((image) =>
      renderRecipe({
        refs: [{ name: 'cert-manager', manifestFiles: ['job.yaml'] }],
        files: {
          'job.yaml': job(`{name: migrate, namespace: ${namespace}, annotations: {helm.sh/hook: post-upgrade}}`, image),
        },
      }).manifests.find(({ metadata }) => metadata.name.startsWith('migrate')),
    );
    await plane.apply([first]);
    await assert.doesNotReject(plane.dryRun([...objects, second]));
  });
});
