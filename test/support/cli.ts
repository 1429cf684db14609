import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PROJECT = resolve(dirname(fileURLToPath(import.meta.url)), '../..');
export const WAVEGATE = join(PROJECT, 'dist/wavegate.cjs');

/** Public DGDs, recipes and CRDs, which are no part of this repository. */
export const UPSTREAM = process.env.WAVEGATE_UPSTREAM ?? resolve(PROJECT, '../shared/upstream');

/** `.ci/run` picks these suites by the words that this adds to their titles. */
export const describeWithUpstream = (title, body) =>
  describe(`${title} (upstream files)`, existsSync(UPSTREAM) ? body : () => it('needs WAVEGATE_UPSTREAM'));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'wavegate-test-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

// Housekeeping and flushing are most of the cost of a commit in a tiny repository.
writeFileSync(
  join(scratch, '.gitconfig'),
  '[maintenance]\nauto = false\n[receive]\nautogc = false\n[core]\nfsync = none\n',
);

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries<any>(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** A new folder holding `files`, by relative path. It is removed when the tests end. */
export const tempFolder = (files = {}) => writeFiles(mkdtempSync(join(scratch, 'case-')), files);

/** Keeps a child process away from the developer's own cluster and Git settings. */
export const isolatedEnv = (env = {}) => ({
  PATH: process.env.PATH,
  HOME: scratch,
  TMPDIR: scratch,
  KUBECONFIG: join(scratch, 'no-kubeconfig'),
  GIT_CONFIG_NOSYSTEM: '1',
  ...env,
});

/** Starts a program. `output` fills as it runs, and `ended` gives it with the exit code. */
export function start(program, args, { cwd = scratch, env = {}, input = '', ...options }: any = {}) {
  const child = spawn(program, args, { cwd, env: isolatedEnv(env), ...options });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  const ended = new Promise<any>((done, fail) => {
    child.on('error', fail).on('close', (code, signal) => done({ code, signal, ...output }));
  });
  return { child, output, ended };
}

export const run = (program, args, options?) => start(program, args, options).ended;
export const startWavegate = (args, options?) => start(process.execPath, [WAVEGATE, ...args], options);
export const wavegate = (args, options?) => startWavegate(args, options).ended;

/** Runs commands that must succeed, with `wavegate` among them and a Git identity. */
export async function shell(script, options?) {
  const identity =
    'git() { command git -c user.name=Test -c user.email=test@example.com -c init.defaultBranch=main "$@"; }';
  const command = `wavegate() { "${process.execPath}" "${WAVEGATE}" "$@"; }`;
  const result = await run('bash', ['-ec', [identity, command, script].join('\n')], options);
  if (result.code !== 0) throw new Error(`${script}: ${result.stderr}`);
  return result;
}

/** Runs Git as a user would, and gives its trimmed output. */
export async function git(cwd, ...args) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'init.defaultBranch=main'];
  const { code, stdout, stderr } = await run('git', [...identity, ...args], { cwd });
  if (code !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}${stdout}`);
  return stdout.trim();
}

/** Gives the first truthy result of `check`. The limit only ends a hang: nothing is measured by it. */
export async function eventually(what, check, limitSeconds = 90) {
  const deadline = Date.now() + limitSeconds * 1000;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${typeof what === 'function' ? what() : what}`);
    await new Promise((done) => setTimeout(done, 50));
  }
}
