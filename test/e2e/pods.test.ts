import assert from 'node:assert/strict';
import { sharedControlPlane } from '../support/control-plane.js';
import { beta, compile, podsOf, render, worker } from '../support/graphs.js';
import { NEW_RENDERINGS } from '../support/misread-graphs.js';
import { REFUSED_PODS } from '../support/refused-pods.js';

/** A custom resource's schema checks far less of a pod than the API server does. */
const deploymentOf = ({ labels, spec }) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'pods', namespace: 'pod-checks' },
  spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
});

describe('a real API server', () => {
  it('accepts the pods of recent Dynamo releases, on every node', async () => {
    const plane = await sharedControlPlane();
    for (const target of ['native', 'grove']) {
      const sources = NEW_RENDERINGS.filter((source) => compile(source, { target }).errors.length === 0);
      const pods = sources.flatMap((source) => render(source, { target }).objects.flatMap(podsOf));
      assert.ok(pods.length > 25);
      await plane.dryRun(pods.map(deploymentOf));
    }
  });

  it('refuses each pod that Wavegate does', async () => {
    const plane = await sharedControlPlane();
    const [{ labels, spec }] = podsOf(render(beta([worker()])).workloads[0]);
    for (const [{ main, pod }, error] of REFUSED_PODS) {
      const volumes = [...spec.volumes, ...(pod?.volumes ?? [])];
      const faulty = { ...spec, ...pod, volumes, containers: [{ ...spec.containers[0], ...main }] };
      await assert.rejects(plane.dryRun([deploymentOf({ labels, spec: faulty })]), /is invalid/, String(error));
    }
  });
});
