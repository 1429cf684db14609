import assert from 'node:assert/strict';
import { join } from 'node:path';
import { eventually, git, tempFolder, WAVEGATE } from '../../support/cli.js';
import { startDaemon } from '../../support/daemon.js';

/** The real `wavegate advance --watch --push`, in a clone of its own. It can be stopped and started again. */
export function createAdvancer({ world, repository, signal }, defaultArgs, installed?) {
  const logFile = join(tempFolder({ log: '' }), 'log');
  let clone;
  let daemon;
  let stopped = true;
  let printedBefore = '';
  signal.addEventListener('abort', () => daemon?.kill());

  return {
    async start({ args = [] as string[], kubeconfig = world.plane.kubeconfig, env = {}, program = WAVEGATE } = {}) {
      if (!clone) await git((clone = tempFolder()), 'clone', '--template=', repository.remote, '.');
      printedBefore = daemon?.output() ?? '';
      stopped = false;
      if (installed) {
        daemon = startDaemon(process.execPath, [program, ...installed.args], logFile, { env: installed.env });
        return;
      }
      const command = [program, 'advance', ...defaultArgs, '--watch', '--push', '--fetch-interval', '2', ...args];
      daemon = startDaemon(process.execPath, command, logFile, { cwd: clone, env: { KUBECONFIG: kubeconfig, ...env } });
    },
    /** SIGTERM must end it with exit 0. */
    async stop(stopSignal = 'SIGTERM') {
      if (stopped) return;
      stopped = true;
      // Until it has spoken, it may not have set its signal handlers.
      await eventually('advance to start', () => daemon.output() !== printedBefore || !daemon.isRunning());
      const code = await daemon.stop(stopSignal);
      if (stopSignal === 'SIGTERM') assert.equal(code, 0, 'advance did not stop cleanly');
    },
    assertRunning: () => stopped || daemon.assertRunning(),
    /** All that it has printed, over every start. */
    output: () => daemon?.output() ?? '',
  };
}
