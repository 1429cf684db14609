import { InputError } from '../../generators/base/diagnostics.js';
import { FLEET_FILE } from '../../generators/config/fleet-config.js';
import { withoutControls } from '../system/terminal.js';
import { GitFailure } from './git.js';

/** The line of `git push --porcelain` for a ref that the remote declined. */
const REJECTED = /^!\t.*\t\[remote rejected\] \((.*)\)$/m;
/** A remote gives that same verdict when another push holds the ref, or when it is unwell. */
const PASSING_TROUBLE =
  /(failed to|cannot) (update|lock)|already exists|incorrect old value|server error|^failure$|timed? ?out/i;
/** A login that may not write is turned away before any ref is named, so there are only words to go by. */
const NO_ACCESS =
  /^.*(error: 40[13]|authentication failed|could not read username|denied|not allowed|read.only|write access).*$/im;
const PROGRESS = /\d+% \(/;
const COMMIT_ID = /\b[0-9a-f]{7,64}\b/g;
const COLOUR = /\p{Cc}\[[\d;]*[mK]/gu;

/** The remote answered and declined, so another try will not help. The message is the same each time. */
export class PushRefused extends InputError {
  constructor(branch: string, reason: string) {
    super(
      `the remote refused the push to ${branch} (${reason}): allow Wavegate to push there, or use --branch with a branch that it may push to (\`branch\` in ${FLEET_FILE} sets it for every command)`,
    );
  }
}

/** The refusal that a failed `git push --porcelain` amounts to, if it is one. */
export function refusalIn(error: unknown, branch: string): PushRefused | undefined {
  if (!(error instanceof GitFailure) || !error.exit) return undefined;
  const output = error.message.replace(/^git push: /, '');
  const rejection = REJECTED.exec(error.exit.stdout)?.[1];
  if (rejection && PASSING_TROUBLE.test(rejection)) return undefined;
  const verdict = rejection ?? NO_ACCESS.exec(output)?.[0].replace(/^remote:/, '');
  if (!verdict) return undefined;
  const remarks = [...output.matchAll(/^remote:(.*)$/gm)].map(([, remark = '']) => remark);
  const lines = [...remarks, verdict].map((line) => line.replace(COLOUR, '').replace(/\s+/g, ' ').trim());
  const reason = [...new Set(lines)].filter((line) => line && !PROGRESS.test(line)).join('; ');
  return new PushRefused(branch, withoutControls(reason).replace(COMMIT_ID, '…'));
}
