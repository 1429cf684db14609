import assert from 'node:assert/strict';
import type { Stage } from './stage.js';

// What a user does and sees beside editing the graph.

/** Runs a command that commits, such as `promote`, and pushes. */
export async function order(stage: Stage, command, ...flags) {
  const { code, stderr } = await stage.run([command, stage.path, '--push', ...flags], { pull: true });
  assert.equal(code, 0, stderr);
  stage.syncer.notify();
}

/** Runs `action`, and waits for a match in what `advance` has printed since it began: `advance` may answer before it ends. */
export async function saidAfter(stage: Stage, action, pattern: RegExp) {
  const printed = stage.advance.output().length;
  await action();
  await stage.until(`advance to say ${pattern}`, () => pattern.test(stage.advance.output().slice(printed)));
}

/** Runs `action`, and gives `status -o json` once it has this reason. It asks only after `advance` has said so. */
export async function statusAfter(stage: Stage, action, reason) {
  await saidAfter(stage, action, new RegExp(`\\(${reason}\\)`));
  return statusWith(stage, reason);
}

export async function statusWith(stage: Stage, reason) {
  let status;
  async function hasReason() {
    const { code, stdout, stderr } = await stage.run(['status', stage.path, '--remote', '-o', 'json']);
    assert.notEqual(code, 2, stderr);
    status = { code, ...JSON.parse(stdout).graphs[0] };
    return status.reason === reason;
  }
  await stage.until(() => `the status ${reason}, after ${JSON.stringify(status)}`, hasReason);
  return status;
}
