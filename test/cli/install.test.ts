import assert from 'node:assert/strict';
import { join } from 'node:path';
import { parse } from 'yaml';
import { git, run, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { containerOf, find, IMAGE, installed } from '../support/installed.js';
import { parseAll } from '../support/yaml.js';
import { repository } from './git/repository.js';

const HTTPS = 'https://git.example.com/platform/models.git';
const SSH = 'git@git.example.com:platform/models.git';
const namesOf = (objects, kind) =>
  objects.filter((object) => object.kind === kind).map(({ metadata }) => metadata.name);

describe('wavegate install', () => {
  it('prints only objects of its own, and names the Secrets instead of printing them', async () => {
    const { code, stdout, stderr } = await wavegate(['install', '--image', IMAGE, '--repo', HTTPS, '--name', 'models']);
    const objects: any[] = parseAll(stdout);
    assert.equal(code, 0);
    assert.deepEqual(
      objects.filter(({ kind, metadata }) => kind === 'Secret' || !metadata.name.startsWith('models-')),
      [],
    );
    assert.deepEqual(namesOf(objects, 'Deployment'), ['models-advance', 'models-generator']);
    assert.match(stderr, /Secret argocd\/models-advance, with the keys username, password /);
    assert.match(stderr, /Secret argocd\/models-generator, with the keys username, password, token /);
    assert.equal(find(objects, 'ConfigMap', 'models-generator').data.token, '$models-generator:token');
  });

  it('holds the same patches that --patch prints', async () => {
    const { data } = find(await installed(), 'ConfigMap', 'wavegate-patches');
    for (const name of ['sidecar', 'health']) assert.deepEqual([parse(data[name])], await installed('--patch', name));
    assert.deepEqual(
      Object.keys(parse(data.health).data).map((key) => key.replace('resource.customizations.health.', '')),
      [
        'ConfigMap',
        'leaderworkerset.x-k8s.io_LeaderWorkerSet',
        'grove.io_PodCliqueSet',
        'nvidia.com_DynamoComponentDeployment',
        'nvidia.com_DynamoGraphDeployment',
        'argoproj.io_Application',
        'nodewright.nvidia.com_NodeWright',
        'skyhook.nvidia.com_Skyhook',
      ],
    );
  });

  it('gives Flux a branch of its own and no generator', async () => {
    const objects = await installed('--for', 'flux', '--repo', SSH, '--path', './graphs/');
    assert.deepEqual(namesOf(objects, 'Deployment'), ['wavegate-advance']);
    const { metadata, spec } = find(objects, 'Deployment', 'wavegate-advance');
    const [{ args, env }] = spec.template.spec.containers;
    assert.equal(metadata.namespace, 'flux-system');
    assert.deepEqual(args.slice(0, 2), ['advance', 'graphs']);
    assert.ok(args.includes('--branch=wavegate') && args.includes('--for=flux'));
    assert.match(env.find(({ name }) => name === 'GIT_SSH_COMMAND').value, /StrictHostKeyChecking=yes/);
  });

  it('leaves out the generator and the policies when told to', async () => {
    const objects = await installed('--repo', HTTPS, '--no-generator', '--no-policy');
    assert.deepEqual(
      objects.filter(({ kind, metadata }) => /Admission/.test(kind) || /generator/.test(metadata.name)),
      [],
    );
  });

  it('takes the image from wavegate.yaml, and warns if nothing names one', async () => {
    const patchIn = (files) => wavegate(['install', '--patch', 'sidecar'], { cwd: tempFolder(files) });
    const named = await patchIn({ 'wavegate.yaml': `image: ${IMAGE}\n` });
    assert.deepEqual([named.stdout.includes(`image: ${IMAGE}\n`), named.stderr], [true, '']);
    assert.match((await patchIn({})).stderr, /^warning: no registry has the image/);
  });

  it("gives the Secret's password to the repository's host alone, and follows a rotation", async () => {
    const { env, mounted } = containerOf(await installed('--repo', HTTPS), 'wavegate-advance', {
      username: 'bot\n',
      password: 'old',
    });
    const fill = (host) =>
      run('git', ['credential', 'fill'], {
        env: { ...env, GIT_TERMINAL_PROMPT: '0' },
        input: `protocol=https\nhost=${host}\n`,
      });
    writeFiles(mounted[0], { password: `a %s "$b" \\n'` });
    assert.ok((await fill('git.example.com')).stdout.endsWith(`username=bot\npassword=a %s "$b" \\n'\n`));
    assert.equal((await fill('other.example.com')).stdout, '');
  });

  it("commits under the given name, signed with the Secret's key, and sets Git's CA and proxy", async () => {
    const flags = [
      '--git-name=Rollout Bot',
      '--git-email=bot@example.com',
      '--git-sign',
      '--git-ca',
      '--git-proxy=http://proxy.test:3128',
    ];
    const { env, mounted } = containerOf(await installed('--repo', HTTPS, ...flags), 'wavegate-advance', {});
    await run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(mounted[0], 'signingKey')]);
    const { cwd } = await repository();
    const { code, stderr } = await wavegate(['pause', '--push'], { cwd, env });
    assert.equal(code, 0, stderr);
    assert.match(
      await git(cwd, 'cat-file', 'commit', 'HEAD'),
      /committer Rollout Bot <bot@example.com>.*\ngpgsig -----BEGIN SSH/,
    );
    const { stdout } = await run('git', ['config', '--get-regexp', '^http\\.'], { env });
    assert.equal(stdout, `http.sslcainfo ${mounted[0]}/ca.crt\nhttp.proxy http://proxy.test:3128\n`);
  });

  it('leaves out the health check of a kind that the user has one for', async () => {
    const keysOf = async (...flags) => Object.keys((await installed('--patch', 'health', ...flags))[0].data);
    const [all, fewer] = [await keysOf(), await keysOf('--skip-health', 'ConfigMap')];
    assert.deepEqual(
      all.filter((key) => !fewer.includes(key)),
      ['resource.customizations.health.ConfigMap'],
    );
  });

  it('lists every bad flag, and repeats no password', async () => {
    const flags = [
      '--repo',
      'https://bot:hunter2@git.example.com/a.git',
      '--ref',
      '$(HOME)',
      '--path',
      '../up',
      '--name',
      'A',
      '--graph-namespace',
      'a_b',
    ];
    const { code, stdout, stderr } = await wavegate(['install', ...flags]);
    assert.deepEqual([code, stdout, stderr.includes('hunter2')], [2, '', false]);
    assert.deepEqual(stderr.match(/(?<=^error: )--[\w-]+/gm)?.sort(), [
      '--graph-namespace',
      '--name',
      '--path',
      '--ref',
      '--repo',
    ]);
  });

  for (const [flags, message] of [
    [['--for', 'flux', '--patch', 'sidecar'], /only Argo CD runs Wavegate as a plugin/],
    [['--repo', HTTPS, '--branch', 'main'], /--branch and --ref are both main/],
    [Array.from({ length: 21 }, (_, index) => `--graph-namespace=team-${index}`), /past 20 namespaces/],
  ] as const) {
    it(`refuses ${flags.slice(0, 4).join(' ')}`, async () => {
      const { code, stdout, stderr } = await wavegate(['install', ...flags]);
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, message);
    });
  }

  it('prints patches that Kustomize takes', async () => {
    const patch = async (...flags) => JSON.stringify((await installed('--patch', ...flags))[0]);
    const folder = tempFolder({
      'sidecar.yaml': await patch('sidecar'),
      'health.yaml': await patch('health'),
      'cel.yaml': await patch('health', '--for', 'flux'),
      'objects.yaml': `
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {url: mine}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server}, spec: {template: {spec: {containers: [{name: server}], volumes: [{name: plugins}]}}}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: chat}, spec: {prune: true}}
`,
      'kustomization.yaml': `
resources: [objects.yaml]
patches:
  - {path: sidecar.yaml, target: {kind: Deployment, name: argocd-repo-server}}
  - {path: health.yaml, target: {kind: ConfigMap, name: argocd-cm}}
  - {path: cel.yaml, target: {kind: Kustomization, name: chat}}
`,
    });
    const { stdout, stderr } = await run('kustomize', ['build', folder]);
    assert.equal(stderr, '');
    const built = parseAll(stdout);
    const { data } = find(built, 'ConfigMap', 'argocd-cm');
    assert.ok(data.url === 'mine' && data['resource.customizations.health.grove.io_PodCliqueSet']);
    const { template } = find(built, 'Deployment', 'argocd-repo-server').spec;
    assert.equal(template.metadata.annotations['kubectl.kubernetes.io/default-container'], 'argocd-repo-server');
    const { containers, volumes } = template.spec;
    assert.deepEqual([...containers, ...volumes].map(({ name }) => name).sort(), [
      'plugins',
      'server',
      'wavegate',
      'wavegate-tmp',
    ]);
    const { spec } = find(built, 'Kustomization', 'chat');
    assert.ok(spec.prune && spec.healthCheckExprs.some(({ kind }) => kind === 'PodCliqueSet'));
  });
});
