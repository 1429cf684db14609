import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWithUpstream } from '../../../support/cli.js';
import { everything, find, load, readYaml, TUNING_FILE, waveOf } from '../../../support/recipes.js';
import { AICR, DYNAMO, BUNDLES, resolvedFile, loadUpstream } from '../../../support/upstream-recipes.js';
const RESOLVED = [
  'gb200-eks-ubuntu-inference-dynamo',
  'gb200-eks-ubuntu-training-kubeflow',
  'h100-aks-ubuntu-training-kubeflow',
  DYNAMO,
  'h100-gke-cos-inference-dynamo',
  'h100-gke-cos-training-kubeflow',
  'h100-kind-training',
];
const withoutVersion = (result) => ({ ...result, metadata: { ...result.metadata, version: 'any' } });

describeWithUpstream("AICR's own data", () => {
  for (const name of RESOLVED) {
    it(`resolves ${name} as aicr does, from criteria and from its RecipeResult`, () => {
      const expected = readYaml(resolvedFile(name));
      assert.deepEqual(withoutVersion(loadUpstream({ criteria: expected.criteria }).result), withoutVersion(expected));
      assert.deepEqual(loadUpstream({ file: resolvedFile(name) }).result, expected);
    });
  }

  for (const [name, settings] of Object.entries(BUNDLES)) {
    it(`gives the values of the bundle ${name}`, () => {
      const folder = join(AICR, 'bundles', name);
      const names = readdirSync(folder).filter((entry) => existsSync(join(folder, entry, 'values.yaml')));
      const expected = Object.fromEntries(
        names.map((entry) => [entry, readYaml(join(folder, entry, 'values.yaml')) ?? {}]),
      );
      const recipe = loadUpstream({ file: resolvedFile(name), ...settings });
      assert.deepEqual(Object.fromEntries(recipe.stack.components.map(({ name, values }) => [name, values])), expected);
      const [argo, flux] = [recipe.render('argocd'), recipe.render('flux')];
      for (const { name } of recipe.stack.components.filter(({ release }) => release)) {
        assert.deepEqual(find(argo, 'Application', name).spec.source.helm.valuesObject, expected[name]);
        assert.deepEqual(find(flux, 'HelmRelease', name).spec.values, expected[name]);
      }
    });
  }

  it('has none of the defects of the upstream Argo CD bundle (aicr 8)', () => {
    const output = loadUpstream({ file: resolvedFile(DYNAMO) }).render('argocd');
    const applications = everything(output).filter(({ kind }) => kind === 'Application');
    assert.equal(applications.length, 15);
    assert.deepEqual([...new Set(applications.map(waveOf))], [0, 10, 20, 30, 40]);
    const { repoURL, chart, targetRevision } = find(output, 'Application', 'kai-scheduler').spec.source;
    assert.deepEqual([repoURL, chart, targetRevision], ['ghcr.io/nvidia/kai-scheduler', 'kai-scheduler', 'v0.13.0']);
    const kinds = ['CustomResourceDefinition', 'Skyhook', 'GatewayParameters', 'Gateway', 'Job', 'ConfigMap'];
    assert.deepEqual(
      kinds.map((kind) => waveOf(find(output, kind))),
      [-1, 10, 11, 11, 12, 19],
    );
    assert.doesNotMatch(JSON.stringify(output), /helm\.sh\/hook|RepoURL/);
  });

  it('gates GKE on status alone, kind not at all, and puts the NCCL installers in kube-system', () => {
    const gke = loadUpstream({ file: resolvedFile('h100-gke-cos-training-kubeflow') });
    assert.deepEqual(gke.gateTaints, []);
    assert.ok(find(gke.render('argocd'), 'Job').spec.template.spec.containers[0].args.includes('--status-only'));
    assert.equal(gke.stack.components.find(({ name }) => name === 'gke-nccl-tcpxo')!.namespace, 'kube-system');
    assert.equal(find(loadUpstream({ file: resolvedFile('h100-kind-training') }).render('argocd'), 'Job'), undefined);
  });

  it('keeps autoTaintNewNodes=false', () => {
    const set = ['skyhookcustomizations:autoTaintNewNodes=false'];
    const { tunings } = loadUpstream({ file: resolvedFile(DYNAMO), set }).stack.gate;
    assert.equal(tunings[0].spec.autoTaintNewNodes, false);
  });

  it('renders the later NodeWright manifest, and drops it for tuningEnabled=false', () => {
    const path = join(AICR, 'newer/components/nodewright-customizations/manifests/tuning-generic.yaml');
    const files = { [TUNING_FILE]: readFileSync(path) };
    const tuning = find(load({ files }).render('argocd'), 'NodeWright');
    assert.equal(tuning.metadata.labels['helm.sh/chart'], 'nodewright-customizations-0.1.0');
    assert.deepEqual(load({ files, flags: { set: ['tuning:tuningEnabled=false'] } }).gatePlan!.tunings, []);
  });
});
