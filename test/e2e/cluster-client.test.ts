import assert from 'node:assert/strict';
import fs, { chmodSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { mock } from 'node:test';
import { inspect } from 'node:util';
import { connect, hasStatus } from '../../plugin/cluster/client.js';
import { watchResource } from '../../plugin/cluster/watch.js';
import { eventually, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { startControlPlane } from '../support/control-plane.js';
import { openCrd } from '../support/open-crd.js';
import { answer, entriesOf, kubeconfigText, startProxy, writeKubeconfig } from '../support/proxy.js';

const CONFIG_MAPS = { apiVersion: 'v1', plural: 'configmaps' };
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).sort();

describe('the cluster client', () => {
  let plane, cluster, proxy, proxied, namespace, admin;
  const configMap = (name, data = {}, labels = {}) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace, labels },
    data,
  });

  before(async () => {
    plane = await startControlPlane();
    admin = entriesOf(plane.kubeconfig);
    cluster = await connect({ kubeconfig: plane.kubeconfig });
  });
  beforeEach(async () => {
    namespace = await plane.createNamespace('client');
    proxy = await startProxy(plane.kubeconfig);
    proxied = await connect({ kubeconfig: proxy.kubeconfig });
  });
  afterEach(() => proxy.stop());
  after(() => plane.stop());

  describe('requests', () => {
    it('creates, gets, patches and removes an object', async () => {
      await cluster.create(CONFIG_MAPS, configMap('a', { text: 'é ✓', gone: 'soon' }));
      await cluster.patch(CONFIG_MAPS, { name: 'a', namespace }, { data: { gone: null } });
      await cluster.patch(CONFIG_MAPS, { name: 'a', namespace }, [{ op: 'add', path: '/data/more', value: '1' }]);
      assert.deepEqual((await cluster.get(CONFIG_MAPS, 'a', namespace)).data, { text: 'é ✓', more: '1' });
      await assert.rejects(cluster.remove(CONFIG_MAPS, 'a', namespace, { preconditions: { uid: 'x' } }), {
        status: 409,
      });
      await cluster.remove(CONFIG_MAPS, 'a', namespace);
      await cluster.remove(CONFIG_MAPS, 'a', namespace);
      assert.equal(await cluster.get(CONFIG_MAPS, 'a', namespace), undefined);
    });

    it('never lets an empty name or ".." address a collection', async () => {
      for (const name of ['', '.', '..'])
        await assert.rejects(proxied.remove(CONFIG_MAPS, name, namespace), /not a name/);
      assert.deepEqual(proxy.requests, []);
    });

    it('lists by label and field, with the type filled in and no field managers', async () => {
      await plane.apply([configMap('a', {}, { tier: 'x' }), configMap('b', {}, { tier: 'x' }), configMap('c')]);
      const selectors = { labelSelector: 'tier in (x)', fieldSelector: 'metadata.name!=b' };
      const listed = await cluster.list(CONFIG_MAPS, { namespace, ...selectors });
      const whole = await plane.get(configMap('a'));
      const { managedFields, ...metadata } = whole.metadata;
      assert.ok(managedFields);
      assert.deepEqual(listed, [{ ...whole, metadata }]);
    });

    it('reads a long list in pages, and starts again if the next page has expired', async () => {
      const names = ['a', 'b', 'c', 'd', 'e'];
      await plane.apply(names.map((name) => configMap(name)));
      proxy.intercept = (request, response) => {
        request.url = request.url.replace('limit=500', 'limit=2');
        if (proxy.requests.length === 5) answer(response, 410);
      };
      for (const requests of [3, 3 + 2 + 3]) {
        assert.deepEqual(namesOf(await proxied.list(CONFIG_MAPS, { namespace })), names);
        assert.equal(proxy.requests.length, requests);
      }
    });

    it('says that a resource is not served only if the server does', async () => {
      assert.equal(await cluster.serves({ apiVersion: 'apps/v1', plural: 'deployments' }), true);
      assert.equal(await cluster.serves({ apiVersion: 'apps/v1', plural: 'widgets' }), false);
      assert.equal(await cluster.serves({ apiVersion: 'example.com/v1', plural: 'widgets' }), false);
      proxy.intercept = (_, response) => answer(response, 503);
      await assert.rejects(proxied.serves(CONFIG_MAPS), { status: 503 });
    });

    it('reports an RBAC denial, and does not take it for an absent object', async () => {
      const denied = await connect({ kubeconfig: await plane.kubeconfigFor(namespace, 'default') });
      await assert.rejects(denied.get(CONFIG_MAPS, 'a', namespace), { status: 403 });
      await assert.rejects(denied.list(CONFIG_MAPS, { namespace }), /cannot list configmaps in client-.*is forbidden/);
    });

    it('retries a throttled write, and gives up after five retries', async () => {
      proxy.intercept = (_, response) => proxy.requests.length < 3 && answer(response, 429, { 'retry-after': '0' });
      assert.deepEqual((await proxied.create(CONFIG_MAPS, configMap('a', { b: 'c' }))).data, { b: 'c' });
      assert.equal(proxy.requests.length, 3);

      proxy.intercept = (_, response) => answer(response, 429, { 'retry-after': '0' });
      await assert.rejects(proxied.list(CONFIG_MAPS), { status: 429 });
      assert.equal(proxy.requests.length, 3 + 6);
    });

    it('repeats a read whose pooled connection was closed, but never a write', async () => {
      await proxied.list(CONFIG_MAPS, { namespace });
      proxy.intercept = (_, response) => [2, 4].includes(proxy.requests.length) && response.writeHead(200).destroy();
      await proxied.list(CONFIG_MAPS, { namespace });
      await assert.rejects(proxied.create(CONFIG_MAPS, configMap('a')), { name: 'ClusterError', status: undefined });
      assert.equal(proxy.requests.length, 4);
    });

    it('times out on a server that is silent, or that stops mid-answer', async () => {
      const impatient = await connect({ kubeconfig: proxy.kubeconfig, timeoutSeconds: 0.1 });
      for (const intercept of [() => new Promise(() => {}), (_, response) => response.write('{"kind":')]) {
        proxy.intercept = intercept;
        await assert.rejects(impatient.list(CONFIG_MAPS), /no answer within 0.1 s/);
      }
    });

    it('does not take a foreign answer for an empty list', async () => {
      proxy.intercept = (_, response) => answer(response, 200);
      await assert.rejects(proxied.list(CONFIG_MAPS), /not that of a Kubernetes API server/);
    });
  });

  describe('credentials', () => {
    const reads = async (options) => (await connect(options)).list(CONFIG_MAPS, { namespace });

    it('is an error without a kubeconfig, never a default server', async () => {
      const { code, stdout, stderr } = await wavegate(['nodes', 'label']);
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, /^error: no kubeconfig at .*: set KUBECONFIG/);
    });

    it('merges files as kubectl does: the first wins, and a missing or empty one is passed over', async () => {
      const stranger = { ...admin, user: { token: 'unknown' } };
      const folder = tempFolder({
        empty: '',
        a: kubeconfigText(admin),
        b: kubeconfigText(stranger),
        c: kubeconfigText(stranger, 'other'),
      });
      const kubeconfig = ['missing', 'empty', 'a', 'b', 'c'].map((file) => join(folder, file)).join(delimiter);
      assert.deepEqual(await reads({ kubeconfig }), []);
      await assert.rejects(reads({ kubeconfig, context: 'other' }), { status: 401 });
      await assert.rejects(reads({ kubeconfig, context: 'typo' }), /no cluster for context "typo".*other/);
    });

    it("checks the server's certificate", async () => {
      const kubeconfig = writeKubeconfig({ ...admin, cluster: { server: admin.cluster.server } });
      await assert.rejects(reads({ kubeconfig }), /certificate/);
    });

    it('picks up a rotated token file once the old token is refused, and keeps to its context', async () => {
      const entries = { ...admin, user: { tokenFile: 'token' } };
      const kubeconfig = writeKubeconfig(entries, { token: 'expired' });
      const client = await connect({ kubeconfig });
      await assert.rejects(client.list(CONFIG_MAPS), { status: 401 });
      const switched = kubeconfigText(entries).replace('"current-context":"test"', '"current-context":"other"');
      writeFiles(dirname(kubeconfig), { token: `${admin.user.token}\n`, kubeconfig: switched });
      assert.deepEqual(await client.list(CONFIG_MAPS, { namespace }), []);
    });

    it("uses a pod's service account, and follows its token's rotation", async () => {
      const mounted = tempFolder({ 'ca.crt': readFileSync(admin.cluster['certificate-authority']), token: 'expired' });
      const redirect = (path) =>
        typeof path === 'string' ? path.replace('/var/run/secrets/kubernetes.io/serviceaccount', mounted) : path;
      for (const method of ['readFileSync', 'accessSync'] as const) {
        const original: any = fs[method];
        mock.method(fs, method, (path, ...rest) => original(redirect(path), ...rest));
      }
      const { env } = process;
      process.env = {
        ...env,
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: new URL(plane.server).port,
      };
      try {
        const client = await connect({ kubeconfig: join(mounted, 'no-kubeconfig') });
        await assert.rejects(client.list(CONFIG_MAPS), { status: 401 });
        writeFiles(mounted, { token: admin.user.token });
        assert.deepEqual(await client.list(CONFIG_MAPS, { namespace }), []);
      } finally {
        process.env = env;
        mock.restoreAll();
      }
    });

    function withPlugin(output) {
      const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin' };
      const plugin = '#!/bin/sh\ncd "$(dirname "$0")"\necho "$KUBERNETES_EXEC_INFO" >> runs\ncat output\n';
      const kubeconfig = writeKubeconfig({ ...admin, user: { exec } }, { plugin, output });
      chmodSync(join(dirname(kubeconfig), 'plugin'), 0o755);
      return kubeconfig;
    }

    it('runs an exec plugin once for many requests, and again when its token is refused', async () => {
      const credential = (token) => JSON.stringify({ status: { token, expirationTimestamp: '2999-01-01T00:00:00Z' } });
      const kubeconfig = withPlugin(credential('revoked'));
      const runs = () =>
        readFileSync(join(dirname(kubeconfig), 'runs'), 'utf8')
          .trim()
          .split('\n');
      const client = await connect({ kubeconfig });
      await assert.rejects(client.list(CONFIG_MAPS), { status: 401 });
      writeFiles(dirname(kubeconfig), { output: credential(admin.user.token) });
      await client.list(CONFIG_MAPS, { namespace });
      await Promise.all([1, 2, 3].map(() => client.list(CONFIG_MAPS, { namespace })));
      assert.equal(runs().length, 3);
      assert.equal(JSON.parse(runs()[0]).apiVersion, 'client.authentication.k8s.io/v1');
    });

    it('keeps tokens out of its errors', async () => {
      const broken = join(tempFolder({ kubeconfig: 'users:\n- user:\n    token: hunter2\n   bad: [\n' }), 'kubeconfig');
      for (const kubeconfig of [
        broken,
        withPlugin('hunter2'),
        writeKubeconfig({ ...admin, user: { token: 'hunter2' } }),
      ]) {
        await assert.rejects(reads({ kubeconfig }), (error) => !inspect(error).includes('hunter2'));
      }
      assert.ok(!inspect(cluster, { depth: null }).includes(admin.user.token));
    });
  });

  describe('watches', () => {
    // A kind added to a running server has no history from before then, so an early resourceVersion has really expired.
    const NOTES = { apiVersion: 'example.com/v1', plural: 'notes' };
    const note = (name, data?) => ({ ...configMap(name, data), apiVersion: NOTES.apiVersion, kind: 'Note' });
    let stop, changes, errors;
    before(() => plane.installCrds([openCrd('Note', ['example.com', 'v1', 'notes'], 'Namespaced')]));
    beforeEach(() => ([stop, changes, errors] = [new AbortController(), [], []]));
    afterEach(() => stop.abort());

    const watch = (client) =>
      watchResource(client, NOTES, {
        namespace,
        signal: stop.signal,
        onChange: (object, previous) =>
          changes.push([previous, object].map((found) => found?.data?.value ?? '-').join('>')),
        onError: (error) => errors.push(error),
      });
    const seen = (count) =>
      eventually(
        () => `${count} changes, not ${changes}`,
        () => changes.length >= count,
      );
    const put = (name, value) => plane.apply([note(name, { value })]);
    const remove = async (name) => plane.request('DELETE', await plane.pathOf(note(name)));
    const isWatch = (request) => request.url.includes('watch=true');

    it('reports each change after the first list', async () => {
      await put('a', 'a1');
      const watched = await watch(cluster);
      await put('b', 'b1');
      await put('a', 'a2');
      await remove('b');
      await seen(3);
      assert.deepEqual([changes, errors, namesOf(watched.items())], [['->b1', 'a1>a2', 'b1>-'], [], ['a']]);
    });

    it('carries on from where a watch ended, without listing again', async () => {
      proxy.intercept = (_, response) => proxy.requests.length === 2 && response.writeHead(200).end();
      await watch(proxied);
      await put('a', 'a1');
      await seen(1);
      assert.deepEqual(
        proxy.requests.map((line) => line.includes('watch=true')),
        [false, true, true],
      );
    });

    it('lists again when the server says that the watch has expired, and reports what it missed', async () => {
      await Promise.all([put('a', 'a1'), put('b', 'b1'), put('same', 's1')]);
      proxy.intercept = async (request) => {
        if (proxy.requests.length !== 2) return;
        await Promise.all([put('a', 'a2'), remove('b'), put('c', 'c1')]);
        request.url = request.url.replace(/resourceVersion=\d+/, 'resourceVersion=1');
      };
      await watch(proxied);
      await seen(3);
      await put('c', 'c2');
      await seen(4);
      assert.deepEqual([changes, errors], [['a1>a2', 'b1>-', '->c1', 'c1>c2'], []]);
      assert.equal(proxy.requests.filter((line) => line.includes('limit=')).length, 2);
    });

    it('outlasts throttling', async () => {
      proxy.intercept = (request, response) =>
        isWatch(request) && errors.length === 0 && answer(response, 429, { 'retry-after': '0' });
      await watch(proxied);
      await put('a', 'a1');
      await seen(1);
      assert.equal(errors[0].status, 429);
    });

    it('throws if the first list is denied, and recovers from a denial of the watch', async () => {
      const client = await connect({ kubeconfig: await plane.kubeconfigFor(namespace, 'default') });
      await assert.rejects(watch(client), { status: 403 });
      const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'reader', namespace } };
      const grant = (...verbs) =>
        plane.apply([
          { ...rbac, kind: 'Role', rules: [{ apiGroups: ['example.com'], resources: ['notes'], verbs }] },
          {
            ...rbac,
            kind: 'RoleBinding',
            roleRef: { kind: 'Role', name: 'reader' },
            subjects: [{ kind: 'ServiceAccount', name: 'default' }],
          },
        ]);
      await grant('list');
      const watched = await eventually('the role', () => watch(client).catch(() => false));
      await eventually('a denial', () => errors.some((error) => hasStatus(error, 403)));
      await grant('list', 'watch');
      await put('a', 'a1');
      await seen(1);
      await eventually('a current watch', () => watched.isCurrent());
    });

    it('survives a restart of the API server, and says that it is stale meanwhile', async () => {
      const watched = await watch(cluster);
      await put('a', 'a1');
      await seen(1);
      await plane.restartApiServer(() => eventually('a failure', () => errors.length > 0 && !watched.isCurrent()));
      await put('a', 'a2');
      await seen(2);
      await remove('a');
      await seen(3);
      assert.deepEqual([changes, watched.items()], [['->a1', 'a1>a2', 'a2>-'], []]);
    });
  });
});
