import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { git, PROJECT, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { commitAll } from './git/repository.js';

const read = (...path) => readFileSync(join(...path), 'utf8');
const FLEET = read(PROJECT, 'examples/fleet', FLEET_FILE);

describe('a copy of examples/fleet, with an upgrade of both graphs,', () => {
  const cwd = tempFolder({ kubeconfig: '{}' });
  const run = (...args) => wavegate(args, { cwd, env: { KUBECONFIG: join(cwd, 'kubeconfig') } });

  before(async () => {
    cpSync(join(PROJECT, 'examples/fleet'), cwd, { recursive: true });
    await git(cwd, 'init', '--template=');
    assert.equal((await run('init', 'envs', '--recursive')).code, 0);
    await commitAll(cwd, 'Install');
    for (const file of ['base/chat/graph.yaml', 'base/code/graph.yaml'])
      writeFiles(cwd, { [file]: read(cwd, file).replace('runtime:1.3.0', 'runtime:1.3.1') });
    await commitAll(cwd, 'Upgrade');
  });
  afterEach(() => git(cwd, 'reset', '--hard').then(() => git(cwd, 'clean', '-fd')));

  it('has a queue in plan and in preview', async () => {
    const queue = [
      { graph: 'chat/chat', afterRounds: 0, rounds: 2, gpus: 12 },
      { graph: 'code/code', afterRounds: 2, rounds: 2, gpus: 6 },
    ];
    for (const command of ['plan envs --recursive', 'preview --base HEAD~1']) {
      const { stdout, stderr } = await run(...command.split(' '), '-o', 'json');
      assert.deepEqual(JSON.parse(stdout).pools, [{ group: 'production', gpus: 16, peakGpus: 16, rounds: 4, queue }]);
      assert.equal(stderr, '');
    }
  });

  it('names the contexts that the kubeconfig lacks', async () => {
    const { code, stderr } = await run('advance', 'envs', '--recursive');
    assert.match(stderr, /^error: wavegate.fleet.yaml:7: groups\[0\].context: .*"staging": add it/m);
    assert.equal(code, 2);
  });

  const mistakes = [
    ['path: envs/staging', 'path: envs', /:9: groups\[1\].path: overlaps the group staging/],
    ['path: envs/staging', 'path: envs/stage', /:6: groups\[0\].path: has no Wavegate folder/],
    [
      'context: staging',
      'after: [production]',
      /:7: groups\[0\].after: staging after production after staging is a cycle/,
    ],
    ['[staging]', '[stage]', /:12: groups\[1\].after\[0\]: there is no group stage/],
    ['0 9 * * 1-4', '0 25 * * *', /:13: groups\[1\].window.cron: not a cron line/],
    ['Europe/Berlin', 'Berlin', /:13: groups\[1\].window.timeZone: not a time zone/],
    ['syncerContext: hub', 'branch: live.', /:3: branch: not a branch name/],
    ['gpus: 16', 'gpus: 14', /:11: groups\[1\].gpus: graph chat\/chat: .*raise gpus to 16/],
  ] as const;
  for (const [sound, wrong, message] of mistakes) {
    it(`refuses ${wrong}, with the line`, async () => {
      writeFiles(cwd, { [FLEET_FILE]: FLEET.replace(sound, wrong) });
      const { code, stdout, stderr } = await run('plan', 'envs', '--recursive');
      assert.match(stderr, new RegExp(`^error: wavegate.fleet.yaml${message.source}`));
      assert.deepEqual([code, stdout], [2, '']);
    });
  }

  it('refuses a second fleet file', async () => {
    writeFiles(cwd, { 'envs/wavegate.fleet.yml': '' });
    const { code, stderr } = await run('plan', 'envs', '--recursive');
    assert.match(stderr, /^error: envs\/wavegate.fleet.yml:1: a second fleet file/);
    assert.equal(code, 2);
  });
});
