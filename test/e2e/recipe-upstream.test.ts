import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { identityOf } from '../../generators/kube/manifest.js';
import { describeWithUpstream, UPSTREAM } from '../support/cli.js';
import { sharedControlPlane } from '../support/control-plane.js';
import { everything, find, load, readYaml } from '../support/recipes.js';
import { DATA, DYNAMO, BUNDLES, resolvedFile, loadUpstream } from '../support/upstream-recipes.js';

describeWithUpstream("AICR's own data", () => {
  it('renders all 36 specific overlays for both syncers, and a real API server accepts each kind that it knows', async () => {
    const specific = readdirSync(join(DATA, 'overlays'))
      .map((file) => readYaml(join(DATA, 'overlays', file)))
      .filter(({ spec }) => Object.values(spec.criteria ?? {}).some((value) => value !== 'any'));
    assert.equal(specific.length, 36);
    const recipes = specific.map(({ metadata, spec }) => {
      const recipe = loadUpstream({ criteria: spec.criteria });
      assert.equal((recipe.result as any).metadata.appliedOverlays.at(-1), metadata.name);
      return recipe;
    });
    const [gb200, settings] = Object.entries(BUNDLES).at(-1)!;
    recipes.push(
      loadUpstream({ file: resolvedFile(gb200), repoURL: 'https://git.example.com/stack.git', ...settings }),
      load(),
    );
    const distinct = new Map<string, any>();
    for (const output of recipes.flatMap((recipe) => [recipe.render('argocd'), recipe.render('flux')])) {
      const objects = everything(output);
      assert.equal(new Set(objects.map(identityOf)).size, objects.length);
      for (const object of objects) distinct.set(JSON.stringify({ ...object, metadata: identityOf(object) }), object);
    }

    const plane = await sharedControlPlane();
    const crds = readdirSync(join(UPSTREAM, 'crds')).filter((file) =>
      /_applications|fluxcd|skyhook|nodewright/.test(file),
    );
    await plane.installCrds(crds.map((file) => join(UPSTREAM, 'crds', file)));
    const withoutCrd = ['ClusterTrainingRuntime', 'Gateway', 'GatewayParameters'];
    await plane.dryRun([...distinct.values()].filter(({ kind }) => !withoutCrd.includes(kind)));

    // A null unsets a chart's default, so it has to survive the server-side apply that both syncers use.
    const eks = loadUpstream({ file: resolvedFile(DYNAMO) });
    const stored = (syncer, kind) =>
      plane.applyOne(find(eks.render(syncer), kind, 'nvidia-dra-driver-gpu'), { dryRun: true });
    assert.equal(
      (await stored('argocd', 'Application')).spec.source.helm.valuesObject.controller.affinity.nodeAffinity,
      null,
    );
    assert.equal((await stored('flux', 'HelmRelease')).spec.values.controller.affinity.nodeAffinity, null);
  }).timeout(300_000);
});
