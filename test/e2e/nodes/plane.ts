import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../../plugin/cluster/client.js';
import { openCrd } from '../../support/open-crd.js';
import { ignoring } from '../../support/api-client.js';
import { eventually, UPSTREAM } from '../../support/cli.js';
import { startControlPlane } from '../../support/control-plane.js';

const KINDS = {
  NodeWright: ['nodewright.nvidia.com', 'v1alpha1', 'nodewrights'],
  Skyhook: ['skyhook.nvidia.com', 'v1alpha1', 'skyhooks'],
  ClusterPolicy: ['nvidia.com', 'v1', 'clusterpolicies'],
  NVIDIADriver: ['nvidia.com', 'v1alpha1', 'nvidiadrivers'],
  GPUCluster: ['nvidia.com', 'v1alpha1', 'gpuclusters'],
};
const RBAC = 'rbac.authorization.k8s.io/v1';

export const rule = (group, resources, verbs) => ({
  apiGroups: [group],
  resources: resources.split(' '),
  verbs: verbs.split(' '),
});
export const DISCOVERY = { nonResourceURLs: ['/apis/*'], verbs: ['get'] };

/** The real CRD where the upstream files have it, and otherwise one that accepts any fields. */
export function crdOf(kind) {
  const [group, , plural] = KINDS[kind];
  const file = join(UPSTREAM, 'crds', `${group}_${plural}.yaml`);
  return existsSync(file) ? file : openCrd(kind, KINDS[kind]);
}

/** Collects what a node command writes. */
export function recorder() {
  const printed: string[] = [];
  const said: string[] = [];
  return { printed, said, print: (line) => printed.push(line), say: (line) => said.push(line) };
}

async function start() {
  const plane = await startControlPlane();
  await plane.installCrds(Object.keys(KINDS).map(crdOf));
  await plane.apply(
    ['skyhook', 'elsewhere'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
  );
  // Discovery is then a permission like any other, and can be denied.
  await plane.request('DELETE', `/apis/${RBAC}/clusterrolebindings/system:discovery`);
  const nodes = async () => (await plane.request('GET', '/api/v1/nodes')).items;
  const versions = async () => (await nodes()).map(({ metadata }) => [metadata.name, metadata.resourceVersion]);
  let accounts = 0;

  /** Turns a kind's API on or off. Its objects stay. */
  async function serve(kind, value) {
    const [group, version, plural] = KINDS[kind];
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${plural}.${group}`;
    const isServed = async () => {
      const discovery = await plane.request('GET', `/apis/${group}/${version}`).catch(ignoring(404));
      return Boolean(discovery?.resources.some(({ name }) => name === plural));
    };
    if ((await isServed()) === value) return;
    await plane.request(
      'PATCH',
      path,
      [{ op: 'replace', path: '/spec/versions/0/served', value }],
      'application/json-patch+json',
    );
    await eventually(`${kind} to be served: ${value}`, async () => (await isServed()) === value);
  }

  return {
    ...plane,
    cluster: await connect({ kubeconfig: plane.kubeconfig }),
    serve,
    node: (name) => plane.request('GET', `/api/v1/nodes/${name}`),
    label: (name, labels) => plane.request('PATCH', `/api/v1/nodes/${name}`, { metadata: { labels } }),
    remove: async (object) => plane.request('DELETE', await plane.pathOf(object)),

    /** Applies an object and then, as its controller would, its status. */
    async applyWithStatus(object, status) {
      await plane.apply([object]);
      await plane.request('PATCH', `${await plane.pathOf(object)}/status`, { status });
    },

    /** Gives the result of `work`, and fails if any node's resourceVersion changed meanwhile. */
    async withoutWrites(work) {
      const before = await versions();
      assert.notDeepEqual(before, []);
      const result = await work();
      assert.deepEqual(await versions(), before);
      return result;
    },

    /** The kubeconfig of a new service account with these rules: cluster-wide, and in the operator's namespace. */
    async account(clusterRules, namespaceRules: object[] = []) {
      const name = `account-${++accounts}`;
      const subject = { kind: 'ServiceAccount', name, namespace: 'skyhook' };
      const grant = (kind, metadata, rules) => [
        { apiVersion: RBAC, kind, metadata, rules },
        { apiVersion: RBAC, kind: `${kind}Binding`, metadata, roleRef: { kind, name }, subjects: [subject] },
      ];
      // The authorizer learns of roles a moment late. A rule that nothing uses shows when it has.
      const marker = (resource) => rule('example.com', resource, 'get');
      await plane.apply([
        { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: 'skyhook' } },
        ...grant('ClusterRole', { name }, [...clusterRules, marker('wide')]),
        ...grant('Role', { name, namespace: 'skyhook' }, [...namespaceRules, marker('narrow')]),
      ]);
      for (const resource of ['wide', 'narrow']) {
        const resourceAttributes = { group: 'example.com', resource, verb: 'get', namespace: 'skyhook' };
        const spec = { user: `system:serviceaccount:skyhook:${name}`, resourceAttributes };
        const review = () => plane.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
        await eventually('the roles', async () => (await review()).status.allowed);
      }
      return plane.kubeconfigFor('skyhook', name);
    },

    async reset() {
      for (const kind of Object.keys(KINDS)) await serve(kind, true);
      const collections = [
        '/api/v1/nodes',
        ...['skyhook', 'elsewhere'].map((namespace) => `/apis/apps/v1/namespaces/${namespace}/deployments`),
        ...Object.values(KINDS).map((parts) => `/apis/${parts.join('/')}`),
      ];
      await Promise.all(collections.map((path) => plane.request('DELETE', path)));
    },
  };
}

let started;

/** The node tests' own API server, with no controllers, emptied of nodes, operators and their resources. */
export async function emptyPlane() {
  const plane = await (started ??= start());
  await plane.reset();
  return plane;
}
