import assert from 'node:assert/strict';
import { decode } from '../e2e/harness/graph-source.js';
import { realFlux, startFlux } from './harness/flux.js';
import { describeWithPeers } from './harness/peers.js';
import { deploy, everydayRollouts, scenariosOn, statusOf } from './harness/rollouts.js';

describeWithPeers('on the real Flux, Wavegate', ['source-controller', 'kustomize-controller'], () => {
  let flux;
  before(async () => (flux = await startFlux()));
  after(() => flux?.stop());
  const scenario = scenariosOn(() => flux.world, { flux: {}, syncer: realFlux, kubelet: { startMs: 2000 } });

  everydayRollouts(scenario, 'rendered');

  scenario('names a GitRepository that is suspended or cannot log in', {}, async (s) => {
    await deploy(s, decode('a', { replicas: 1 }));
    const spec = (patch) => s.world.patch(s.syncer.output, { spec: patch });
    const untilSaid = (said) =>
      s.until(said, async () => {
        const status = await statusOf(s, '--branch', 'rendered');
        return said.test(status.details.join()) && status;
      });
    await spec({ suspend: true });
    await s.edit(decode('b', { replicas: 1 }));
    const { next } = await untilSaid(/GitRepository flux-system\/\S+: it is suspended/);
    assert.equal(next, `flux resume source git ${s.namespace} -n flux-system`);
    await spec({ suspend: false, secretRef: { name: 'expired' } });
    await untilSaid(/GitRepository flux-system\/\S+: .*"expired" not found/);
    await spec({ secretRef: { name: s.namespace } });
    await s.settled();
  });
});
