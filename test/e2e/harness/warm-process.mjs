// Runs the built command once for each message. Its modules start afresh each time, and only V8's compiled code is kept.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import process from 'node:process';
import { compileFunction } from 'node:vm';

const [program, , bundle] = process.argv;
const evaluate = compileFunction(readFileSync(bundle, 'utf8'), ['require', 'module', 'exports'], { filename: bundle });

process.on('message', ({ args, cwd, env }) => {
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output))
    process[name].write = (text, onDone) => ((output[name] += text), onDone?.(), true);
  Object.assign(process, { argv: [program, bundle, ...args], env, exitCode: 0 });
  process.chdir(cwd);
  // The command has ended when nothing but this channel keeps the process alive.
  process.channel.unref();
  process.once('beforeExit', () => {
    process.removeAllListeners('uncaughtException');
    process.channel?.ref();
    process.send({ code: process.exitCode, ...output });
  });
  evaluate(createRequire(bundle), {}, {});
});
