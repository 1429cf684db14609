import { posix } from 'node:path';
import * as z from 'zod';
import { conditionsOf } from '../../generators/kube/conditions.js';
import type { Manifest } from '../../generators/kube/manifest.js';
import { Application, applicationErrors } from '../../generators/syncer/application.js';
import type { Cluster, Resource } from './client.js';
import { unlessOutOfReach } from './cluster-error.js';
import { APPLICATIONS, KUSTOMIZATIONS } from './resources.js';

const WithPath = z.object({ path: z.string().default('.') });
const Owner = z.object({
  spec: WithPath.extend({ source: WithPath.optional(), sources: z.array(WithPath).optional() }),
});

const FLUX_NAMESPACE = 'flux-system';

function pathsOf(owner: Manifest): string[] {
  const spec = Owner.safeParse(owner).data?.spec;
  const sources = spec ? (spec.sources ?? [spec.source ?? spec]) : [];
  return sources.map(({ path }) => posix.join('.', path, '.').replace(/\/$/, ''));
}

/** The paths of the repository that an Application or Kustomization on this cluster is failing to apply. */
export async function readFailingPaths(cluster: Cluster, argoNamespace: string): Promise<Set<string>> {
  const list = (resource: Resource, namespace?: string): Promise<Manifest[] | undefined> =>
    cluster.list(resource, { namespace }).catch(unlessOutOfReach);
  const applications = (await list(APPLICATIONS)) ?? (await list(APPLICATIONS, argoNamespace)) ?? [];
  const kustomizations = (await list(KUSTOMIZATIONS)) ?? (await list(KUSTOMIZATIONS, FLUX_NAMESPACE)) ?? [];
  const failing = [
    ...applications.filter((application) => applicationErrors(Application.parse(application)).length > 0),
    ...kustomizations.filter((each) =>
      conditionsOf(each).some(({ type, status }) => type === 'Ready' && status === 'False'),
    ),
  ];
  return new Set(failing.flatMap(pathsOf));
}
