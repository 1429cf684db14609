import type { Readable } from 'node:stream';
import { GitError, simpleGit, type SimpleGitOptions } from 'simple-git';
import { InputError } from '../../generators/base/diagnostics.js';
import { messageOf } from '../system/terminal.js';

/** Runs Git and gives its output less the last newline. Any exit code but 0 is an error. */
export type Git = (...args: string[]) => Promise<string>;

const SILENCE_LIMIT_MS = 120_000;
const OWN_CONFIG_KEYS = ['core.sparseCheckout', 'core.autocrlf', 'core.eol', 'core.symlinks', 'commit.gpgSign'];

/** Set inside Git's own hooks, for the Git command that is running there. */
const HOOK_VARIABLES = new Set(['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_PREFIX', 'GIT_CONFIG_PARAMETERS']);

interface Exit {
  readonly exitCode: number;
  readonly stdout: string;
}

/** simple-git passes on only its own kind of error whole. */
class ExitError extends GitError {
  constructor(
    message: string,
    readonly exit: Exit,
  ) {
    super(undefined, message);
  }
}

/** Some commands answer with an exit code, such as 1 for "no match" or "conflicts". */
export class GitFailure extends InputError {
  constructor(
    message: string,
    readonly exit?: Exit,
  ) {
    super(message);
  }
}

/** Ends Git's HTTP helper on a connection that has gone silent. The user's own values win. */
const STALL_LIMITS = { GIT_HTTP_LOW_SPEED_LIMIT: '1', GIT_HTTP_LOW_SPEED_TIME: '60' };

/** `abort` ends a command that is running. */
export function gitIn(dir: string, variables: Record<string, string> = {}, abort?: AbortSignal): Git {
  const inherited = Object.entries(process.env).filter(([name]) => !HOOK_VARIABLES.has(name));
  const env = { ...STALL_LIMITS, ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0', ...variables };
  const usersConfigKeys = inherited.flatMap(([name, key]) => (name.startsWith('GIT_CONFIG_KEY_') && key ? [key] : []));
  const options: Partial<SimpleGitOptions> = {
    baseDir: dir,
    // The user's environment carries their credentials (GIT_SSH_COMMAND, GIT_ASKPASS), which simple-git would strip.
    allowEnvironment: Object.keys(env),
    allowConfig: [...OWN_CONFIG_KEYS, ...usersConfigKeys],
    // By default it stops reading 50 ms after the exit, and takes a silent failure or a kill for success.
    completion: { onClose: true, onExit: false },
    errors: (error, { exitCode, stdOut }) => {
      if (!error && exitCode === 0) return undefined;
      const message = error ? messageOf(error) : `exit code ${exitCode}`;
      return new ExitError(message, { exitCode, stdout: Buffer.concat(stdOut).toString() });
    },
  };
  return async (...args) => {
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const silence = setTimeout(end, SILENCE_LIMIT_MS);
    abort?.addEventListener('abort', end);
    if (abort?.aborted) end();
    try {
      const git = simpleGit({ ...options, abort: ending.signal }).env(env);
      git.outputHandler((_command, ...[stdout, stderr]) => {
        for (const pipe of [stdout, stderr] as Readable[]) {
          pipe.on('data', () => silence.refresh());
          // simple-git signals only Git itself, whose ssh or HTTP helper would hold the pipes open for ever.
          ending.signal.addEventListener('abort', () => pipe.destroy());
        }
      });
      return (await git.raw(args)).replace(/\n$/, '');
    } catch (error) {
      const command = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith('-'));
      const isSilent = ending.signal.aborted && !abort?.aborted;
      const message = isSilent ? `no answer for ${SILENCE_LIMIT_MS / 1000} s` : messageOf(error);
      // The cause is left out: it holds the remote's URL, credentials and all.
      throw new GitFailure(`git ${command}: ${message}`, error instanceof ExitError ? error.exit : undefined);
    } finally {
      clearTimeout(silence);
      abort?.removeEventListener('abort', end);
    }
  };
}

/** Splits the output of a command run with `-z`. */
export function entriesOf(output: string): string[] {
  return output.split('\0').filter(Boolean);
}
