import assert from 'node:assert/strict';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Config } from '../../generators/config/config.js';
import { createProgram } from '../../plugin/commands/program.js';
import { git, PROJECT, run, tempFolder, WAVEGATE, writeFiles } from '../support/cli.js';

const PAGES = [
  'README.md',
  ...readdirSync(join(PROJECT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (path) => readFileSync(join(PROJECT, path), 'utf8');
const scriptOf = (page) => [...read(page).matchAll(/^```sh\n([^]*?)^```/gm)].map(([, lines]) => lines).join('');

/** These need a cluster, a forge or a port. Here their arguments are only parsed; other tests run them. */
const ONLY_PARSED = 'advance|dashboard|status|adopt|retire|promote|abort|retry|gate|nodes|serve|comment';
const REAL_PROGRAMS = ['git', 'kustomize', 'helm', 'cat', 'cp', 'mkdir', 'sed', 'rm'];

function leafCommands(command, words: string[] = []) {
  if (command.commands.length === 0) return [{ name: words.join(' '), command }];
  return command.commands.flatMap((inner) => leafCommands(inner, [...words, inner.name()]));
}

async function assertParses(args) {
  const program = await createProgram();
  for (const { command } of leafCommands(program)) command.action(() => {}).configureOutput({ writeErr() {} });
  assert.doesNotThrow(() => program.parse(args, { from: 'user' }), `wavegate ${args.join(' ')}`);
}

/** A clone like a reader's: the examples, and a graph in `graphs/chat`, on a local remote. */
async function readersClone() {
  const [cwd, remote] = [tempFolder(), tempFolder()];
  cpSync(join(PROJECT, 'examples'), join(cwd, 'examples'), { recursive: true });
  writeFiles(cwd, {
    'graphs/chat/graph.yaml': read('examples/chat/graph.yaml'),
    'graphs/chat/kustomization.yaml': 'resources: [graph.yaml]',
  });
  await git(remote, 'init', '--bare');
  await git(cwd, 'init');
  await git(cwd, 'add', '--all');
  await git(cwd, 'commit', '--message', 'Start');
  await git(cwd, 'remote', 'add', 'origin', remote);
  await git(cwd, 'push', '--set-upstream', 'origin', 'main', 'main:refs/heads/wavegate');
  return cwd;
}

/** Runs a page's shell blocks in order. Programs that would reach outside, such as kubectl, are not on the PATH. */
async function runPage(page) {
  const shim = `#!/bin/sh
    case "$1" in ${ONLY_PARSED}) code=parse ;; *) "${process.execPath}" "${WAVEGATE}" "$@"; code=$? ;; esac
    printf '%s\\t' "$code" "$@" >> "$CALLS"; echo >> "$CALLS"`;
  const bin = tempFolder({ wavegate: shim, calls: '' });
  chmodSync(join(bin, 'wavegate'), 0o755);
  const paths = (await run('bash', ['-c', `type -P ${REAL_PROGRAMS.join(' ')}`])).stdout.trim().split('\n');
  for (const [at, name] of REAL_PROGRAMS.entries()) symlinkSync(paths[at], join(bin, name));
  const script = `PATH=${bin}\ncommand_not_found_handle() { cat > /dev/null; }\n${scriptOf(page)}\nwait`;
  const HOME = tempFolder({ '.gitconfig': '[user]\nname = Reader\nemail = reader@example.com\n' });
  const env = { CALLS: join(bin, 'calls'), GIT_ALLOW_PROTOCOL: 'file', HOME };
  const output = await run('bash', ['-c', script], { cwd: await readersClone(), env });
  const calls = readFileSync(env.CALLS, 'utf8').split('\n').filter(Boolean);
  return { ...output, calls: calls.map((line) => line.split('\t').slice(0, -1)) };
}

describe('the manual', () => {
  for (const page of PAGES.filter((name) => /(^|[|(] ?)wavegate /m.test(scriptOf(name)))) {
    it(`has commands that work in ${page}`, async () => {
      const { calls, stdout, stderr } = await runPage(page);
      assert.ok(calls.length > 0);
      for (const [code, ...args] of calls) {
        if (code === 'parse') await assertParses(args);
        else assert.equal(code, '0', `wavegate ${args.join(' ')}\n${stderr}`);
      }
      if (page !== 'README.md') return;
      const plan = /^```text\n([^]*?)^```/m.exec(read(page))![1];
      const preview = read(page)
        .match(/^>.*/gm)!
        .map((line) => line.slice(2))
        .join('\n');
      for (const shown of [plan, preview]) assert.ok(stdout.includes(shown), `not as shown:\n${stdout.slice(-3000)}`);
    });
  }

  it('documents every flag of every command', async () => {
    const groups = read('docs/commands.md').split(/^## /m);
    const missing = leafCommands(await createProgram()).flatMap(({ name, command }) => {
      const heading = `\`${name}\`\n`;
      const [shared, ...sections] = groups.find((group) => group.includes(`### ${heading}`))?.split(/^### /m) ?? [];
      const text = [
        groups[0],
        shared,
        sections.find((section) => section.startsWith(heading)),
        name === 'install' && read('docs/install.md'),
      ].join();
      return command.options
        .filter(({ long }) => !new RegExp(`${long}(?![\\w-])`).test(text))
        .map(({ long }) => `${name} ${long}`);
    });
    assert.deepEqual(missing, []);
  });

  it('documents every setting', () => {
    assert.deepEqual(
      Object.keys(Config.shape).filter((key) => !read('docs/commands.md').includes(`| \`${key}\` |`)),
      [],
    );
  });

  it('has a runbook entry for just the reasons that status can give', () => {
    const membersOf = (file, type) =>
      new RegExp(`type ${type} =([^;]*);`).exec(read(file))![1].match(/(?<=')\w+(?=')/g)!;
    const reasons = [
      ...membersOf('generators/planner/decision.ts', 'WaitReason'),
      ...membersOf('generators/rollout/status.ts', 'StatusReason'),
      ...membersOf('generators/rollout/dgd-state.ts', 'DgdReason'),
    ];
    assert.deepEqual(
      read('docs/runbook.md')
        .match(/(?<=^## )\w+$/gm)!
        .sort(),
      reasons.sort(),
    );
  });

  it('links only to files and headings that exist, and lists every page in the README', () => {
    const slugsOf = (page) =>
      read(page)
        .match(/(?<=^#+ ).*/gm)!
        .map((title) =>
          title
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-'),
        );
    const broken = PAGES.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)]
        .filter(([, file, slug]) => {
          const target = file ? join(dirname(page), file) : page;
          return !existsSync(join(PROJECT, target)) || (slug && !slugsOf(target).includes(slug));
        })
        .map(([link]) => `${page}: ${link}`),
    );
    assert.deepEqual(broken, []);
    assert.deepEqual(
      PAGES.slice(1).filter((page) => !read('README.md').includes(`(${page})`)),
      [],
    );
  });
});
