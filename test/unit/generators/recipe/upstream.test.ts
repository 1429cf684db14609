import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { identityOf } from '../../../../generators/kube/manifest.js';
import { printYaml } from '../../../../plugin/yaml/print.js';
import { describeWithUpstream, tempFolder, UPSTREAM } from '../../../support/cli.js';
import { sharedControlPlane } from '../../../support/control-plane.js';
import { everything, find, load, loadFrom, readYaml, TUNING_FILE, waveOf } from '../../../support/recipes.js';

const AICR = join(UPSTREAM, 'aicr');
const DATA = join(AICR, 'data');
const DYNAMO = 'h100-eks-ubuntu-inference-dynamo';
const RESOLVED = [
  'gb200-eks-ubuntu-inference-dynamo',
  'gb200-eks-ubuntu-training-kubeflow',
  'h100-aks-ubuntu-training-kubeflow',
  DYNAMO,
  'h100-gke-cos-inference-dynamo',
  'h100-gke-cos-training-kubeflow',
  'h100-kind-training',
];
const BUNDLES = {
  [DYNAMO]: {},
  'h100-gke-cos-training-kubeflow': {},
  'gb200-eks-ubuntu-training-kubeflow': {
    systemNodeSelector: { nodeGroup: 'system' },
    systemNodeTolerations: ['dedicated=system:NoSchedule'],
    acceleratedNodeSelector: { nodeGroup: 'gpu' },
    acceleratedNodeTolerations: ['nvidia.com/gpu:NoSchedule'],
    workloadGate: 'skyhook.nvidia.com=runtime-required:NoSchedule',
    workloadSelector: { workload: 'training' },
    nodes: 8,
    set: ['awsebscsidriver:enabled=false'],
  },
};

const resolvedFile = (name) => join(AICR, 'resolved', `${name}.yaml`);
const loadUpstream = (recipe) =>
  loadFrom(tempFolder({ 'stack/wavegate.yaml': printYaml({ recipe: { data: DATA, ...recipe } }) }), {
    root: undefined,
  });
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
  });
});
