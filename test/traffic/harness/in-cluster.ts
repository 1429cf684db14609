import type { Stage } from '../../e2e/harness/stage.js';
import { installed } from '../../support/installed.js';

/** Options for `advance.start`, with the account that `install` prints. That may not use the pod proxy. */
export async function installAccount({ world: { plane }, namespace }: Stage) {
  const objects = await installed(
    '--repo',
    'https://git.example.com/models',
    '--name',
    namespace,
    '--graph-namespace',
    namespace,
  );
  await plane.apply(objects.filter(({ kind }) => /Role|ServiceAccount/.test(kind)));
  const kubeconfig = await plane.kubeconfigFor('argocd', `${namespace}-advance`);
  const { hostname, port } = new URL(plane.server);
  return {
    outside: { kubeconfig },
    inside: { kubeconfig, env: { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port } },
  };
}
