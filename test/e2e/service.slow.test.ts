import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { startInImage } from '../support/image.js';
import { containerOf, installed, serveGit } from '../support/installed.js';
import { run, tempFolder } from '../support/cli.js';
import { decode } from './harness/graph-source.js';
import { GIT_REPOSITORY } from './harness/kinds.js';
import { scenario } from './harness/scenario.js';
import type { Stage } from './harness/stage.js';

const CREDENTIALS = { username: 'wavegate', password: 'a secret' };
const OTHER_COMMITS = 2;

/** Applies what `install` prints, and runs its advance Deployment's container as the image would, under its account. */
async function startService({ world: { plane }, namespace, signal, until }: Stage, objects) {
  const name = `${namespace}-advance`;
  // Other scenarios share this cluster, and some rewind a ledger on purpose.
  const binding = objects.find(({ spec }) => spec?.policyName === `${namespace}-sequence`);
  binding.spec.matchResources = { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } };
  await plane.apply(objects.filter(({ kind }) => kind !== 'Deployment'));

  const home = objects.find(({ kind }) => kind === 'ServiceAccount').metadata.namespace;
  const kubectl = async (...args) => run('kubectl', ['--kubeconfig', await plane.kubeconfigFor(home, name), ...args]);
  const lastGranted = home === 'flux-system' ? 'gitrepositories' : 'applications';
  await until('the permissions', async () => (await kubectl('auth', 'can-i', 'patch', lastGranted)).code === 0);
  const account = tempFolder({ kubeconfig: (await kubectl('config', 'view', '--flatten')).stdout });

  const { args, env, tmp, mounted } = containerOf(objects, name, CREDENTIALS);
  const service = startInImage(['wavegate', ...args, '--fetch-interval=0.5'], {
    env: { ...env, KUBECONFIG: join(account, 'kubeconfig') },
    mounted: [...mounted, account],
    tmp,
  });
  signal.addEventListener('abort', () => service.child.kill('SIGKILL'));
  return { ...service, tmp };
}

async function rollUnattended(s: Stage, branch, flags) {
  let [rolling, pushes, others] = [false, 0, 0];
  // Each lands after the service has decided and before its push is taken, which is the worst moment.
  const remote = await serveGit(s.repository.remote, CREDENTIALS, async () => {
    if (!rolling || pushes++ % 2 === 1 || others === OTHER_COMMITS) return;
    others += 1;
    await s.repository.commit(`Add note ${others}`, { [`notes/${others}.md`]: 'Unrelated.\n' });
  });
  s.signal.addEventListener('abort', remote.close);
  const scope = ['--name', s.namespace, '--graph-namespace', s.namespace];
  const objects = await installed('--repo', remote.url, '--path', 'apps', ...scope, ...flags);
  await s.commit({ llm: decode('a', { replicas: 2 }) }, () => {
    // The stage takes whatever is in its namespace and not in Git for a leak.
    const access = objects.find(({ metadata }) => metadata.namespace === s.namespace);
    s.repository.write({ [`${s.path}/access.yaml`]: JSON.stringify(access) });
    return s.run(['init', s.path]);
  });
  const { child, output, ended, tmp } = await startService(s, objects);
  const stopped = ended.then(({ code }) => assert.fail(`the service ended with ${code}`));
  const whileRunning = (work) =>
    Promise.race([work, stopped]).catch((error) => assert.fail(`${error.message}\n${output.stderr}`));

  await whileRunning(s.settled());
  await s.edit(decode('b', { replicas: 2 }));
  rolling = true;
  await whileRunning(s.settled());

  const notes = readdirSync(join(await s.repository.checkout(s.repository.head(branch)), 'notes'));
  assert.equal(notes.length, OTHER_COMMITS);
  assert.doesNotMatch(output.stderr, /forbidden|may only|^error/im);

  const { sequence } = await s.ledger();
  const [url] = /(?<=serving metrics on )\S+/.exec(output.stderr)!;
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  const done = new RegExp(`^wavegate_graph_state{namespace="${s.namespace}",graph="llm",state="done".*} 1$`, 'm');
  await whileRunning(s.until('the metrics to say so', async () => done.test(await metrics())));
  assert.match(await metrics(), new RegExp(`^wavegate_graph_sequence{.*} ${sequence}$`, 'm'));
  assert.match(await metrics(), /^wavegate_steps_total{phase="drain"} 2$/m);
  assert.equal((await fetch(`${url}/healthz`)).status, 200);

  const events = await s.world.list({ apiVersion: 'v1', kind: 'Event' }, s.namespace);
  const reasons = events
    .filter(({ involvedObject }) => involvedObject.name === 'llm-wavegate')
    .map(({ reason }) => reason);
  for (const reason of ['Surge', 'Drain', 'Cleanup']) assert.ok(reasons.includes(reason), `${reason} in ${reasons}`);

  child.kill('SIGTERM');
  assert.deepEqual([(await ended).code, readdirSync(tmp)], [0, []]);
}

describe('the installed advance Deployment', () => {
  scenario('finishes a rollout under Argo CD while other commits land', { argocd: { pollMs: Infinity } }, (s) =>
    rollUnattended(s, 'main', []),
  );

  scenario('finishes a rollout under Flux while other commits land', { flux: {} }, async (s) => {
    await rollUnattended(s, 'rendered', ['--for', 'flux', '--branch', 'rendered']);
    const source = { ...GIT_REPOSITORY, metadata: { namespace: 'flux-system', name: s.namespace } };
    assert.ok((await s.world.plane.get(source)).metadata.annotations['reconcile.fluxcd.io/requestedAt']);
  });
});
