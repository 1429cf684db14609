import { fork } from 'node:child_process';
import { join } from 'node:path';
import { isolatedEnv, PROJECT } from '../../support/cli.js';

let child;
let turn: Promise<unknown> = Promise.resolve();

function ask(message) {
  child ??= fork(join(PROJECT, 'test/e2e/harness/warm-process.mjs'), [join(PROJECT, 'dist/main.cjs')], {
    execArgv: [],
    env: isolatedEnv(),
  }).once('exit', () => (child = undefined));
  const asked = child;
  return new Promise((resolve, reject) => {
    const fail = (code, signal) => reject(new Error(`the warm process ended with ${code ?? signal}`));
    asked.once('exit', fail).once('message', (result) => (asked.off('exit', fail), resolve(result)));
    asked.send(message);
  });
}

/** As `wavegate()`, but in one process that is kept, since starting Node is most of the cost of a small render. */
export function warmWavegate(args, { cwd, env }) {
  const result = turn.then(() => ask({ args, cwd, env: isolatedEnv(env) }));
  turn = result.catch(() => {});
  return result as Promise<any>;
}
