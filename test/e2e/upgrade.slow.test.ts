import assert from 'node:assert/strict';
import { git, run } from '../support/cli.js';
import { advanceOnce } from './fault-steps.js';
import { decode } from './harness/graph-source.js';
import { uidsOf } from './harness/pods.js';
import { scenario } from './harness/scenario.js';
import { isDrain } from './harness/steps.js';

/** The `dist/wavegate.cjs` of the last release. */
const RELEASED = process.env.WAVEGATE_RELEASED;

/** By name, less what says only when and where a syncer may apply them. */
function objectsIn(text) {
  const { items } = JSON.parse(text, (key, value) => (/\/(uid|sync-wave|sync-options)$/.test(key) ? undefined : value));
  const named = items.map((object) => [`${object.kind}/${object.metadata.name}`, object]);
  return Object.fromEntries(named.filter(([name]) => !name.endsWith('-wavegate-progress')));
}

describe('an upgrade of Wavegate in the middle of a rollout', () => {
  if (!RELEASED) return void it('is skipped without WAVEGATE_RELEASED');

  scenario('changes no pod template, and leaves ledgers that the last release renders alike', {}, async (s) => {
    const released = (args, cwd = s.repository.clone) => run(process.execPath, [RELEASED, ...args], { cwd });
    await s.commit({ llm: decode('a', { replicas: 2 }) }, () => released(['init', s.path]));
    await s.advance.start({ program: RELEASED });
    await s.settled();
    await s.editAndStopAt(decode('b', { replicas: 2 }), isDrain);
    await git(s.repository.clone, 'pull');
    const started = uidsOf(s.pods({ image: 'b' }));

    assert.match((await advanceOnce(s)).stderr, /Committed surge/);
    const midway = s.repository.head();
    await s.advance.start();
    await s.settled();
    assert.deepEqual(
      uidsOf(s.pods()).filter((uid) => started.includes(uid)),
      started,
    );
    for (const revision of [midway, s.repository.head()]) {
      const checkout = await s.repository.checkout(revision);
      const [old, fresh] = await Promise.all([
        released(['render', s.path, '-o', 'json'], checkout),
        s.run(['render', `${checkout}/${s.path}`, '-o', 'json']),
      ]);
      assert.match(fresh.stdout, /wavegate.dev\/uid/);
      assert.deepEqual(objectsIn(old.stdout), objectsIn(fresh.stdout));
    }
  });
});
