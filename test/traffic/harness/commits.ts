import assert from 'node:assert/strict';
import type { Stage } from '../../e2e/harness/stage.js';
import { git } from '../../support/cli.js';

/** The messages of the commits after `revision` whose subject starts with `wavegate: ACTION`, oldest first. */
export async function commitsSince({ repository }: Stage, revision, action) {
  const log = await git(repository.remote, 'log', '--reverse', '-z', '--format=%B', `${revision}..main`);
  return log.split('\0').filter((message) => message.startsWith(`wavegate: ${action}`));
}

/** Only decode is compared: the mocker publishes no engine metrics as a prefill worker. */
export async function assertPassed(stage: Stage, revision, holds) {
  const messages = await commitsSince(stage, revision, 'promote');
  assert.equal(messages.length, holds);
  for (const message of messages) assert.match(message, /errors of decode: [^]*ttft of decode: [^]*itl of decode: /);
  stage.log(messages.flatMap((message) => message.match(/^- \w+ of .*/gm)).join('\n'));
}
