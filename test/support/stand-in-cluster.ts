import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { GRAPH_LABEL } from '../../generators/kube/keys.js';
import { renderProject } from '../../generators/render/render-project.js';
import { loadProject } from '../../plugin/folder/load-project.js';
import { tempFolder } from './cli.js';

const KINDS = { configmaps: 'ConfigMap', pods: 'Pod', deployments: 'Deployment' };
const LONG_AGO = '2020-01-01T00:00:00Z';
const MAX_REQUESTS = 2000;

/** A folder's objects, with every pod ready. */
function runningObjects(cwd, uid) {
  const objects: any[] = structuredClone(renderProject(loadProject('.', { cwd })));
  for (const object of objects) {
    Object.assign(object.metadata, { uid: `${uid}-${object.metadata.name}`, generation: 1, resourceVersion: '1' });
    object.status = { observedGeneration: 1 };
  }
  const podsOf = ({ metadata: { name, namespace }, spec }) =>
    Array.from({ length: spec.replicas }, (_, at) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        name: `${name}-${at}`,
        namespace,
        labels: spec.template.metadata.labels,
        creationTimestamp: LONG_AGO,
      },
      status: { conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: LONG_AGO }] },
    }));
  return [...objects, ...objects.filter(({ kind }) => kind === 'Deployment').flatMap(podsOf)];
}

/** An API server that lists what it is told to run. `refuse` gives a status for a request's path, or nothing. */
export async function standInCluster() {
  let [objects, requests]: [any[], number] = [[], 0];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, cluster.url);
    const [namespace, plural] = pathname.split('/').slice(-2);
    const kind = KINDS[plural!];
    const refusal = ++requests > MAX_REQUESTS ? 400 : await cluster.refuse(pathname);
    response.writeHead(refusal || (kind ? 200 : 404), { 'content-type': 'application/json' });
    if (refusal || !kind) return void response.end('{"message":"refused"}');
    if (searchParams.has('watch')) return response.flushHeaders();
    const items = objects.filter(
      (each) => each.kind === kind && each.metadata.namespace === namespace && each.metadata.labels?.[GRAPH_LABEL],
    );
    response.end(JSON.stringify({ kind: `${kind}List`, metadata: { resourceVersion: '1' }, items }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cluster = {
    url: `http://127.0.0.1:${(server.address() as any).port}`,
    refuse: (_path): any => undefined,
    run: (...folders) => void (objects = folders.flatMap((folder) => runningObjects(folder, cluster.url.slice(-5)))),
    remove: (kind) => void (objects = objects.filter((each) => each.kind !== kind)),
    goDown() {
      cluster.refuse = () => 503;
      server.closeAllConnections();
    },
    close: () => server.close().closeAllConnections(),
  };
  return cluster;
}

/** The file of a kubeconfig with these clusters, by context. The first is current. */
export function kubeconfigOf(clusters) {
  const names = Object.keys(clusters);
  const config = {
    'current-context': names[0],
    clusters: names.map((name) => ({ name, cluster: { server: clusters[name].url } })),
    users: [{ name: 'test', user: {} }],
    contexts: names.map((name) => ({ name, context: { cluster: name, user: 'test' } })),
  };
  return join(tempFolder({ config: JSON.stringify(config) }), 'config');
}
