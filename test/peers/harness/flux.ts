import { startWorld } from '../../e2e/harness/world.js';
import { tempFolder } from '../../support/cli.js';
import { freePorts } from '../../support/daemon.js';
import { example, installFor, LOGIN, secret } from './as-installed.js';
import { createDaemons, manifestsOf, programOf } from './peers.js';

/** source-controller fetches only what has this label, so it never tries a recipe's chart repositories. */
export const OURS = { loopback: 'true' };

/** Flux's real source and kustomize controllers, on their defaults unless `flags` are given for the second. */
export async function startFlux({ crds = [] as any[], flags = [] as string[] } = {}) {
  const daemons = createDaemons();
  const own = (['source-controller', 'kustomize-controller'] as const).flatMap((peer) =>
    manifestsOf(peer, 'config/crd/bases'),
  );
  const world = await startWorld([...own, ...crds]);
  const ports = await freePorts(5);
  const [storage, ...at] = ports.map((port) => `127.0.0.1:${port}`);
  const env = { KUBECONFIG: world.plane.kubeconfig };
  const serving = [`--storage-addr=${storage}`, `--storage-adv-addr=${storage}`, `--storage-path=${tempFolder()}`];
  const sourceFlags = [
    `--metrics-addr=${at[0]}`,
    `--health-addr=${at[1]}`,
    ...serving,
    '--watch-label-selector=loopback=true',
  ];
  daemons.start('source', programOf('source-controller'), sourceFlags, env);
  const kustomizeFlags = [`--metrics-addr=${at[2]}`, `--health-addr=${at[3]}`, '--no-remote-bases', ...flags];
  daemons.start('kustomize', programOf('kustomize-controller'), kustomizeFlags, env);
  for (const port of [ports[2], ports[4]]) await daemons.untilReady(port);
  return { world, daemons, stop: () => Promise.all([daemons.stop(), world.stop()]) };
}

/** What a Receiver does. */
export const requestReconcile = (world, object) =>
  world.patch(object, { metadata: { annotations: { 'reconcile.fluxcd.io/requestedAt': new Date().toISOString() } } });

/** For a stage: the manual's GitRepositories and Kustomization, which `follows` the bot's branch unless told another. */
export async function realFlux(context, { path, branch, follows = branch }) {
  const { world, namespace: name, log, repository } = context;
  const { url, installed } = await installFor(context, 'flux-system', '--for', 'flux', '--branch', branch);
  const [output, source, kustomization] = example('flux/sync.yaml');
  for (const [object, suffix] of [
    [output, ''],
    [source, '-source'],
  ]) {
    Object.assign(object.metadata, { name: name + suffix, labels: OURS });
    Object.assign(object.spec, { url, secretRef: { name } });
  }
  output.spec.ref.branch = follows;
  kustomization.metadata.name = kustomization.spec.sourceRef.name = name;
  kustomization.spec.path = `./${path}`;
  await world.plane.apply([secret('flux-system', name, LOGIN), source]);
  // As in the manual, these come once `advance` has made its branch.
  const timer = setInterval(() => {
    if (!repository.head(follows)) return;
    clearInterval(timer);
    void world.plane.apply([output, kustomization]);
  }, 100);
  context.signal.addEventListener('abort', () => clearInterval(timer));
  const object = () => world.cached(kustomization);
  let last;
  world.onChange('flux-system', context.signal, () => {
    const line = object()?.status?.conditions?.find(({ type }) => type === 'Ready')?.message;
    if (line !== last) log(`flux: ${(last = line)}`);
  });
  return {
    url,
    installed,
    object,
    output,
    synced() {
      const { lastAppliedRevision, inventory } = object()?.status ?? {};
      const asObject = ({ id, v }) => {
        const [namespace, name, group, kind] = id.split('_');
        return { apiVersion: group ? `${group}/${v}` : v, kind, metadata: { namespace, name } };
      };
      return (
        lastAppliedRevision && {
          revision: lastAppliedRevision.split(':').at(-1),
          objects: inventory.entries.map(asObject),
        }
      );
    },
    notify() {
      const informed = follows === branch ? source : output;
      if (world.cached(informed)) void requestReconcile(world, informed);
    },
  };
}
