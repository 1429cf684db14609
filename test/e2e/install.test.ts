import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GRAPH_LABEL, SEQUENCE_ANNOTATION, UID_ANNOTATION } from '../../generators/kube/keys.js';
import { loadKubeconfig } from '../../plugin/cluster/kubeconfig.js';
import { apiClient } from '../support/api-client.js';
import { describeWithUpstream, eventually, PROJECT, run, tempFolder, UPSTREAM, wavegate } from '../support/cli.js';
import { startControlPlane } from '../support/control-plane.js';
import { parseAll } from '../support/yaml.js';
import { edit } from '../support/folder.js';
import { containerOf, find, IMAGE, installed } from '../support/installed.js';

const REPO = 'https://git.example.com/platform/models.git';
const template = (name, rest = {}) => ({
  selector: { matchLabels: { app: name } },
  template: { metadata: { labels: { app: name } }, spec: { containers: [{ name, image: 'example' }], ...rest } },
});

// A control plane of its own, as the policies apply to the whole cluster.
describe('what install prints, on a real API server', () => {
  let plane;
  const kubectl = (args, input = '') => run('kubectl', ['--kubeconfig', plane.kubeconfig, ...args], { input });
  const patch = async (object, body, query = '') => plane.request('PATCH', (await plane.pathOf(object)) + query, body);
  const sequence = (value) => ({ metadata: { annotations: { [SEQUENCE_ANNOTATION]: value } } });

  async function atStep(step, apiVersion, kind, name, body = {}, metadata = {}) {
    const marks = { labels: { [GRAPH_LABEL]: 'chat' }, ...sequence(step).metadata, ...metadata };
    const object = { apiVersion, kind, metadata: { name, namespace: 'inference', ...marks }, ...body };
    await plane.apply([object]);
    return object;
  }

  before(async () => {
    plane = await startControlPlane({ controllers: true });
    const labels = {
      'pod-security.kubernetes.io/enforce': 'restricted',
      'pod-security.kubernetes.io/warn': 'restricted',
    };
    await plane.apply(
      ['argocd', 'flux-system'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } })),
    );
    await plane.apply(
      ['inference', 'other'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
    );
    await plane.apply(await installed('--repo', REPO, '--graph-namespace', 'inference'));
    await plane.apply(await installed('--repo', 'git@git.example.com:models.git', '--for', 'flux', '--name', 'fluxed'));
    const probe = await atStep('2', 'v1', 'ConfigMap', 'probe');
    await eventually('the policy to take effect', () =>
      patch(probe, sequence('1'), '?dryRun=All').then(
        () => false,
        () => true,
      ),
    );
  });
  after(() => plane?.stop());

  it('makes pods that the restricted security level admits', async () => {
    const components = async (namespace) =>
      (await plane.request('GET', `/api/v1/namespaces/${namespace}/pods`)).items
        .map(({ spec }) => spec.containers[0].name)
        .sort()
        .join();
    await eventually(
      'the pods',
      async () =>
        (await components('argocd')) === 'advance,generator' && (await components('flux-system')) === 'advance',
    );
  });

  it("patches Argo CD's objects without taking anything from them, and cannot be applied over them", async () => {
    const inArgo = (name) => ({ name, namespace: 'other' });
    const volumes = ['var-files', 'plugins'].map((name) => ({ name, emptyDir: {} }));
    const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: inArgo('argocd-cm'), data: { url: 'mine' } };
    const server = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: inArgo('argocd-repo-server'),
      spec: template('server', { volumes }),
    };
    await plane.apply([settings, server]);
    for (const [name, target] of [
      ['health', 'configmap/argocd-cm'],
      ['sidecar', 'deployment/argocd-repo-server'],
    ]) {
      const text = JSON.stringify((await installed('--patch', name))[0]);
      for (const flags of [[], ['--server-side', '--validate=false']]) {
        assert.notEqual((await kubectl(['-n', 'other', 'apply', ...flags, '-f', '-'], text)).code, 0);
      }
      const { code, stderr } = await kubectl(['-n', 'other', 'patch', target, '--patch', text]);
      assert.deepEqual([code, stderr], [0, '']);
    }
    const { data } = await plane.get(settings);
    assert.ok(data.url === 'mine' && data['resource.customizations.health.grove.io_PodCliqueSet']);
    const pod = (await plane.get(server)).spec.template.spec;
    assert.deepEqual([...pod.containers, ...pod.volumes].map(({ name }) => name).sort(), [
      'plugins',
      'server',
      'var-files',
      'wavegate',
      'wavegate-tmp',
    ]);
  });

  async function assertAccess(account, allowed) {
    for (const [request, expected] of Object.entries(allowed)) {
      const [verb, target, namespace] = request.split(' ');
      const [name, group] = target.split('/').reverse();
      const [resource, subresource] = name.split(':');
      const spec = {
        user: `system:serviceaccount:${account}`,
        resourceAttributes: { verb, group, resource, subresource, namespace },
      };
      const { status } = await plane.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
      assert.equal(status.allowed, expected, request);
    }
  }

  it('lets advance read its graphs and change none of them', async () => {
    await assertAccess('argocd:wavegate-advance', {
      'watch pods inference': true,
      'list apps/deployments inference': true,
      'watch grove.io/podcliquesets inference': true,
      'create events inference': true,
      'list nodes': true,
      'patch argoproj.io/applications argocd': true,
      'list configmaps other': false,
      'list pods': false,
      'get secrets inference': false,
      'get secrets argocd': false,
      'patch apps/deployments inference': false,
      'delete pods inference': false,
      'patch nodes': false,
      'delete argoproj.io/applications argocd': false,
      'patch kustomize.toolkit.fluxcd.io/kustomizations flux-system': false,
    });
  });

  it("gives a hub its Applications alone, and a cluster's account its graphs alone", async () => {
    const cwd = tempFolder({ 'wavegate.fleet.yaml': 'syncerContext: hub\ngroups: [{name: a, path: a, context: eu}]' });
    async function part(...flags) {
      const { stdout } = await wavegate(['install', '--name', 'fleet', '--image', IMAGE, ...flags], { cwd });
      await plane.dryRun(parseAll(stdout));
      return plane.apply(parseAll(stdout));
    }
    await plane.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'hub' } }]);
    const hub = await part('--repo', REPO, '--namespace', 'hub');
    const cluster = await part('--cluster', 'eu', '--graph-namespace', 'inference', '--pod-proxy');

    // Both kubeconfigs as the pod would find them, but for the address and the folder of its account.
    const own = JSON.parse(readFileSync(await plane.kubeconfigFor('hub', 'fleet-advance'), 'utf8'));
    const other = JSON.parse(readFileSync(await plane.kubeconfigFor('kube-system', 'fleet-advance'), 'utf8'));
    const ca = readFileSync(own.clusters[0].cluster['certificate-authority']);
    const account = tempFolder({ token: own.users[0].user.token, 'ca.crt': ca });
    const kubeconfig = JSON.stringify({ ...other, contexts: [{ ...other.contexts[0], name: 'eu' }] });
    const { env, mounted } = containerOf(hub, 'fleet-advance', { kubeconfig });
    edit(mounted[1], 'kubeconfig', (text) =>
      text.replace('https://kubernetes.default.svc', plane.server).replaceAll(/\/var\/run\/[^"]*account/g, account),
    );
    const pods = (...flags) =>
      run('kubectl', ['get', 'pods', '-n', 'inference', '--request-timeout=20s', ...flags], { env });
    await eventually('the roles', async () => (await pods('--context', 'eu')).code === 0, 30);
    assert.match((await pods()).stderr, /"system:serviceaccount:hub:fleet-advance" cannot list/);
    const { config } = await loadKubeconfig({ kubeconfig: env.KUBECONFIG });
    assert.deepEqual([config.currentContext, config.getCurrentUser()?.token], ['hub', own.users[0].user.token]);

    assert.ok(
      find(cluster, 'ValidatingAdmissionPolicy', 'fleet-sequence') && find(cluster, 'Secret', 'fleet-advance-token'),
    );
    await assertAccess('hub:fleet-advance', { 'patch argoproj.io/applications hub': true, 'list nodes': false });
    await assertAccess('kube-system:fleet-advance', {
      'list nodes': true,
      'get pods:proxy inference': true,
      'get pods:proxy other': false,
      'list pods other': false,
      'get secrets kube-system': false,
      'patch apps/deployments inference': false,
      'patch argoproj.io/applications kube-system': false,
    });
    // Its twin of the sequence policy would answer in the tests below.
    await plane.request(
      'DELETE',
      await plane.pathOf(find(cluster, 'ValidatingAdmissionPolicyBinding', 'fleet-sequence')),
    );
  });

  async function assertOnlyRises(object) {
    await assert.rejects(patch(object, sequence('9')), /this is step 9, but the cluster is at step 10.*wavegate adopt/);
    await assert.rejects(patch(object, sequence('0')), /this is step 0/);
    await assert.rejects(patch(object, sequence('soon')), /this is step soon/);
    await patch(object, { metadata: { finalizers: [], labels: { touched: 'yes' } } });
    await patch(object, sequence('11'));
  }

  describe('the sequence policy', () => {
    it('refuses an earlier step of the anchor', async () =>
      assertOnlyRises(await atStep('10', 'v1', 'ConfigMap', 'chat-wavegate')));

    it('refuses an earlier step of a Deployment, and leaves its controller to work', async () => {
      const worker = await atStep('10', 'apps/v1', 'Deployment', 'worker', {
        spec: { replicas: 2, ...template('worker') },
      });
      await assertOnlyRises(worker);
      await assert.rejects(patch(worker, { ...sequence('3'), spec: { replicas: 0 } }), /this is step 3/);
      assert.equal((await plane.get(worker)).spec.replicas, 2);
      await patch(worker, { ...sequence('12'), spec: { replicas: 3 } });
      await eventually('the third pod', async () => (await plane.get(worker)).status.replicas === 3);
    });

    it('refuses a step that was earned on another cluster, and lets its ledger be installed and synced again', async () => {
      const step = (value, uid) => ({
        metadata: { annotations: { [SEQUENCE_ANNOTATION]: value, [UID_ANNOTATION]: uid } },
      });
      const object = await atStep('4', 'v1', 'ConfigMap', 'installed', {}, step('4', 'theirs').metadata);
      await patch(object, { ...step('4', 'theirs'), data: { edited: 'yes' } });
      for (const foreign of [step('5', 'theirs'), step('4', 'a-third')])
        await assert.rejects(patch(object, foreign), /earned on another cluster/);
      await patch(object, step('5', (await plane.get(object)).metadata.uid));
    });

    it("leaves alone a child that copies its parent's annotations", async () => {
      const { apiVersion, kind, metadata } = await plane.get(await atStep('1', 'v1', 'ConfigMap', 'parent'));
      const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
      await patch(
        await atStep('10', 'apps/v1', 'Deployment', 'child', { spec: template('child') }, { ownerReferences }),
        sequence('1'),
      );
    });

    it('lets the annotation be taken off, and leaves objects without one alone', async () => {
      const object = await atStep('10', 'v1', 'ConfigMap', 'leaving');
      await patch(object, sequence(null));
      await patch(object, { data: { free: 'yes' } });
      await patch(object, sequence('1'));
    });
  });

  describeWithUpstream('with the real CRDs', () => {
    const examples = (folder): any[] =>
      readdirSync(join(PROJECT, 'examples', folder))
        .filter((name) => name.endsWith('.yaml'))
        .flatMap((name) => parseAll(readFileSync(join(PROJECT, 'examples', folder, name), 'utf8')));
    const example = (folder, kind) => examples(folder).find((object) => object.kind === kind);

    before(() => {
      const wanted = /^argoproj|kustomizations|gitrepositories|leaderworkersets|podcliquesets|dynamocomponent/;
      return plane.installCrds(
        readdirSync(join(UPSTREAM, 'crds'))
          .filter((name) => wanted.test(name))
          .map((name) => join(UPSTREAM, 'crds', name)),
      );
    });

    it("accepts the examples, and Flux's health checks", async () => {
      assert.equal((await plane.dryRun([...examples('argocd'), ...examples('flux')])).length, 8);
      const [{ spec }] = await installed('--for', 'flux', '--patch', 'health');
      const sync = example('flux', 'Kustomization');
      await plane.dryRun([{ ...sync, spec: { ...sync.spec, ...spec } }]);
    });

    const podSpec = { containers: [{ name: 'main', image: 'example' }] };
    for (const [apiVersion, kind, spec] of [
      [
        'leaderworkerset.x-k8s.io/v1',
        'LeaderWorkerSet',
        { leaderWorkerTemplate: { workerTemplate: { spec: podSpec } } },
      ],
      [
        'grove.io/v1alpha1',
        'PodCliqueSet',
        { template: { cliques: [{ name: 'a', spec: { roleName: 'a', replicas: 1, podSpec } }] } },
      ],
      ['nvidia.com/v1beta1', 'DynamoComponentDeployment', { name: 'worker' }],
    ]) {
      it(`refuses an earlier step of a ${kind}`, async () =>
        assertOnlyRises(await atStep('10', apiVersion, kind, 'worker', { spec })));
    }

    /** Patches as a service account, and gives the refusal if there is one. */
    async function patcher(namespace, account, object) {
      const { clusters, users } = JSON.parse(readFileSync(await plane.kubeconfigFor(namespace, account), 'utf8'));
      const ca = readFileSync(clusters[0].cluster['certificate-authority']);
      const { request } = apiClient({ server: plane.server, ca, token: users[0].user.token });
      const path = await plane.pathOf(object);
      return (body) =>
        request('PATCH', path, body).then(
          () => '',
          ({ message }) => message,
        );
    }
    const REFUSED = /Wavegate may only ask for a refresh or end an operation/;

    it('lets advance refresh an Application and end its operation, but not redirect it', async () => {
      const operation = { sync: { revision: 'main' } };
      const status = { operationState: { operation, phase: 'Running', startedAt: '2026-01-01T00:00:00Z' } };
      const [application] = await plane.apply([{ ...example('argocd', 'Application'), operation, status }]);
      const send = await patcher('argocd', 'wavegate-advance', application);
      assert.equal(await send({ metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } }), '');
      assert.equal(await send({ status: { operationState: { phase: 'Terminating' } } }), '');
      assert.match(await send({ spec: { source: { path: 'elsewhere' } } }), REFUSED);
      assert.match(await send({ operation: { sync: { revision: 'other' } } }), REFUSED);
      assert.match(await send({ status: { operationState: { operation: { sync: { revision: 'other' } } } } }), REFUSED);
      await patch(application, { spec: { source: { path: 'elsewhere' } } });
    });

    it('lets advance ask Flux to reconcile, but not redirect it', async () => {
      const [source] = await plane.apply([example('flux', 'GitRepository')]);
      const send = await patcher('flux-system', 'fluxed-advance', source);
      assert.equal(await send({ metadata: { annotations: { 'reconcile.fluxcd.io/requestedAt': 'now' } } }), '');
      assert.match(await send({ spec: { ref: { branch: 'elsewhere' } } }), REFUSED);
    });
  });
});
