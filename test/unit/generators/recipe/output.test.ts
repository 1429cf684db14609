import assert from 'node:assert/strict';
import { identityOf } from '../../../../generators/kube/manifest.js';
import {
  assertRefused,
  everything,
  find,
  load,
  render,
  TUNING_FILE,
  tuningText,
  waveOf,
  WITH_MANIFESTS,
} from '../../../support/recipes.js';

const optionsOf = ({ metadata }) => metadata.annotations['argocd.argoproj.io/sync-options'].split(',');
const dependenciesOf = (objects, kind) =>
  Object.fromEntries(
    objects
      .filter((object) => object.kind === kind)
      .map(({ metadata, spec }) => [metadata.name, spec.dependsOn?.map(({ name }) => name) ?? []]),
  );
const WITH_KUSTOMIZE = {
  refs: [
    {
      name: 'lws',
      type: 'Kustomize',
      source: 'https://git.example.com/lws.git',
      path: 'config',
      tag: 'v0.7.0',
      patches: ['patch.yaml'],
      dependencyRefs: ['gpu-operator'],
    },
  ],
  files: { 'patch.yaml': 'kind: Deployment\r\n' },
};

describe("a recipe's output for Argo CD", () => {
  it('is in wave order, with the gate between tuning and what depends on it', () => {
    const listed = render(WITH_MANIFESTS).manifests.map(
      (object) => `${waveOf(object)} ${object.kind} ${object.metadata.name}`,
    );
    assert.deepEqual(
      listed.map((line) => line.replace(/-[0-9a-f]{8}$/, '')),
      [
        '-2 Namespace cert-manager',
        '-2 Namespace gpu-operator',
        '-2 Namespace nodewright',
        '-1 NetworkPolicy early',
        '0 Application cert-manager',
        '0 Application dynamo-crds',
        '0 Application nodewright-operator',
        '1 Issuer own',
        '10 NodeWright tuning',
        ...['ServiceAccount', 'ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding', 'Job'].map(
          (kind) => `12 ${kind} wavegate-gate`,
        ),
        '19 ConfigMap kernel-modules',
        '20 Application gpu-operator',
        '30 Application dynamo-platform',
      ],
    );
  });

  it('makes a manifest an ordinary object of its component, whose kind may not exist yet', () => {
    const { metadata } = find(render(WITH_MANIFESTS), 'Issuer');
    assert.equal(metadata.namespace, 'cert-manager');
    assert.deepEqual(metadata.annotations, {
      keep: 'me',
      'argocd.argoproj.io/sync-wave': '1',
      'argocd.argoproj.io/sync-options': 'ServerSideApply=true,SkipDryRunOnMissingResource=true,Delete=false',
    });
  });

  it('never prunes a namespace, and deletes the stack with its Application only if asked', () => {
    const output = render({ config: { onDelete: 'delete' } });
    assert.ok(optionsOf(find(output, 'Namespace')).includes('Prune=false'));
    assert.deepEqual(optionsOf(find(output, 'Application')), [
      'ServerSideApply=true',
      'SkipDryRunOnMissingResource=true',
    ]);
  });

  it('installs a Kustomize component with its patches', () => {
    assert.deepEqual(find(render(WITH_KUSTOMIZE), 'Application', 'lws').spec.source, {
      repoURL: 'https://git.example.com/lws.git',
      path: 'config',
      targetRevision: 'v0.7.0',
      kustomize: { patches: [{ patch: 'kind: Deployment\n' }] },
    });
  });

  it('lets two stacks for other clusters share one Argo CD', () => {
    const stackFor = (name, flags?) =>
      load({
        flags,
        recipe: {
          namePrefix: `${name}-`,
          repoURL: 'https://git.example.com/fleet.git',
          argocd: { namespace: 'cd', project: 'gpu', destination: { name } },
        },
      }).render('argocd', name) as any;
    const [east, west] = [stackFor('east'), stackFor('west')];
    const both = [...east.manifests, ...west.manifests];
    assert.equal(new Set(both.map(identityOf)).size, both.length);
    for (const { kind, metadata, spec } of east.manifests) {
      assert.deepEqual(
        [kind, metadata.namespace, spec.project, spec.destination.name],
        ['Application', 'cd', 'gpu', 'east'],
      );
    }
    const paths = east.manifests.flatMap(({ spec }) => spec.source.path ?? []);
    assert.deepEqual(
      paths,
      Object.keys(east.subfolders).map((folder) => `east/${folder}`),
    );
    assert.equal(find(east, 'Application', 'east-gpu-operator').spec.source.helm.releaseName, 'gpu-operator');
    const tuningPathOf = (output) => find(output, 'Application', 'east-nodewright-customizations').spec.source.path;
    assert.notEqual(tuningPathOf(stackFor('east', { set: ['tuning:intent=training'] })), tuningPathOf(east));
    assert.throws(
      () => render({ recipe: { argocd: { destination: { name: 'east' } } } }),
      /set recipe\.repoURL, and render with --out/,
    );
  });

  it('refuses one object from two files', () => {
    assertRefused(
      {
        refs: [{ name: 'cert-manager', manifestFiles: ['a.yaml', 'b.yaml'] }],
        files: { 'a.yaml': WITH_MANIFESTS.files['policy.yaml'], 'b.yaml': WITH_MANIFESTS.files['policy.yaml'] },
      },
      /b\.yaml:3: .*is also in data\/a\.yaml/,
    );
  });

  it('refuses a component that takes the name of a step', () => {
    assertRefused(
      { refs: [{ name: 'wavegate-gate', source: 'https://example.com', version: '1.0.0' }] },
      /needs the name wavegate-gate/,
    );
  });
});

describe("a recipe's output for Flux", () => {
  it('orders manifests, charts and the gate by Kustomizations that wait', () => {
    const output = render(
      {
        refs: [...WITH_MANIFESTS.refs, ...WITH_KUSTOMIZE.refs],
        files: { ...WITH_MANIFESTS.files, ...WITH_KUSTOMIZE.files },
      },
      'flux',
    );
    assert.deepEqual(dependenciesOf(output.manifests, 'Kustomization'), {
      'cert-manager-prerequisites': [],
      'cert-manager': ['cert-manager-prerequisites'],
      'cert-manager-resources': ['cert-manager'],
      'dynamo-crds': [],
      'nodewright-operator': [],
      'nodewright-customizations': ['nodewright-operator'],
      'wavegate-gate': ['nodewright-customizations'],
      'gpu-operator-prerequisites': ['cert-manager-resources', 'nodewright-customizations', 'wavegate-gate'],
      'gpu-operator': ['gpu-operator-prerequisites'],
      'dynamo-platform': ['dynamo-crds', 'gpu-operator', 'nodewright-customizations', 'wavegate-gate'],
      lws: ['gpu-operator', 'nodewright-customizations', 'wavegate-gate'],
    });
    const hasty = output.manifests.filter(({ kind, spec }) => kind === 'Kustomization' && !spec.wait);
    assert.deepEqual(
      hasty.map(({ metadata }) => metadata.name),
      ['nodewright-customizations'],
    );
    assert.deepEqual(dependenciesOf(everything(output), 'HelmRelease')['gpu-operator'], [
      'cert-manager',
      'nodewright-operator',
    ]);
    assert.deepEqual(find(output, 'GitRepository', 'lws').spec.ref, { tag: 'v0.7.0' });
  });

  it('pins an OCI chart by its exact tag', () => {
    const output = render({ refs: [{ name: 'nodewright-operator', version: 'v0.18.0+fix' }] }, 'flux');
    const { url, ref } = find(output, 'OCIRepository').spec;
    assert.deepEqual([url, ref], ['oci://ghcr.io/nvidia/nodewright/charts/nodewright', { tag: 'v0.18.0_fix' }]);
    assert.deepEqual(find(output, 'HelmRelease', 'nodewright-operator').spec.chartRef, {
      kind: 'OCIRepository',
      name: 'nodewright-operator',
    });
  });

  it('moves a stage that gains a dependency, out of reach of its earlier definition', () => {
    const pathOf = (setup) => find(render(setup, 'flux'), 'Kustomization', 'gpu-operator-prerequisites').spec.path;
    assert.equal(pathOf({ recipe: { set: ['gpu-operator:driver.version=1'] } }), pathOf({}));
    assert.notEqual(pathOf({ recipe: { set: ['nodewright-customizations:enabled=false'] } }), pathOf({}));
  });

  it("spells a tuning's quantities as the API server does", () => {
    const resources = { cpuLimit: '4000m', cpuRequest: 0.5, memoryLimit: '8192Mi', memoryRequest: '4Gi' };
    const files = { [TUNING_FILE]: tuningText({ packages: { tune: { resources } } }) };
    for (const syncer of ['flux', 'argocd']) {
      const { spec } = find(render({ files }, syncer), 'NodeWright');
      assert.deepEqual(Object.values(spec.packages.tune.resources), ['4', '500m', '8Gi', '4Gi']);
    }
  });

  it('gives a ClusterTrainingRuntime no namespace', () => {
    const files = {
      'r.yaml': 'apiVersion: trainer.kubeflow.org/v1alpha1\nkind: ClusterTrainingRuntime\nmetadata: {name: r}',
    };
    const output = render({ files, refs: [{ name: 'cert-manager', manifestFiles: ['r.yaml'] }] }, 'flux');
    assert.equal(find(output, 'ClusterTrainingRuntime').metadata.namespace, undefined);
  });

  it('finds its folders in the source and at the path that the user names', () => {
    const specOf = (recipe) => find(load({ recipe }).render('flux', 'out/gpu'), 'Kustomization', 'cert-manager').spec;
    assert.deepEqual([specOf({}).path, specOf({}).sourceRef.name], ['./out/gpu/cert-manager', 'flux-system']);
    const named = specOf({ path: './clusters/a/', flux: { sourceRef: { name: 'fleet' } } });
    assert.deepEqual(
      [named.path, named.sourceRef],
      ['./clusters/a/cert-manager', { kind: 'GitRepository', name: 'fleet' }],
    );
    const recipe = { repoURL: 'https://git.example.com/fleet.git', branch: 'rendered' };
    const { spec } = find(render({ recipe }, 'flux'), 'GitRepository', specOf(recipe).sourceRef.name);
    assert.deepEqual([spec.url, spec.ref], [recipe.repoURL, { branch: 'rendered' }]);
  });
});
