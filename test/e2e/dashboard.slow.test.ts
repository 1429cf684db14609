import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { describeWithChromium, launchChromium } from '../support/browser.js';
import { git, startWavegate } from '../support/cli.js';
import { decode } from './harness/graph-source.js';
import { scenario } from './harness/scenario.js';

async function startDashboard(s, address, ...flags) {
  const args = ['dashboard', s.path, ...flags, '--fetch-interval', '1', '--listen', address];
  const { child, output, ended } = startWavegate(args, {
    cwd: s.repository.clone,
    env: { KUBECONFIG: s.world.plane.kubeconfig },
  });
  s.signal.addEventListener('abort', () => child.kill());
  const url = await s.until(
    () => `the dashboard: ${output.stderr}`,
    () => /on (http\S+)\n/.exec(output.stderr)?.[1],
  );
  return { url, stop: () => (child.kill(), ended) };
}

describeWithChromium('the dashboard', () => {
  scenario('follows a rollout without reloading, and says when Git or its own server is lost', {}, async (s) => {
    await s.deploy(decode('a', { replicas: 2 }));
    const [first, browser] = await Promise.all([startDashboard(s, '127.0.0.1:0', '--remote'), launchChromium()]);
    try {
      const page = await browser.newPage();
      const shows = (selector, hasText) => page.locator(selector, { hasText }).waitFor({ timeout: 75_000 });
      await page.goto(first.url);
      await shows('h1', 'Every graph is done');
      await page.getByRole('link', { name: `${s.namespace}/llm` }).click();
      await shows('h1', 'done');
      await page.evaluate('window.isSamePage = true');

      const { release } = await s.editAndHold(decode('b', { replicas: 2 }), ({ phase }) => phase === 'drain');
      await shows('#state', 'WaitingForSync');
      await shows('#done', /drain.*surge/);
      await shows('#change', /Asked for by .*Edit llm.*image/);
      await shows('#ahead', 'cleanup');
      await s.until('the API to agree with status', async () => {
        const [answer, { stdout }] = await Promise.all([
          fetch(`${first.url}/api/graphs`, { signal: AbortSignal.timeout(30_000) }),
          s.run(['status', s.path, '--remote', '-o', 'json']),
        ]);
        return isDeepStrictEqual(await answer.json(), JSON.parse(stdout));
      });

      assert.equal((await first.stop()).code, 0);
      await shows('#lost', 'The connection is lost');
      const lastFetched = await git(s.repository.clone, 'rev-parse', 'origin/main');
      release();
      const second = await startDashboard(s, new URL(first.url).host, '--remote', '--recursive');
      await s.settled();
      await shows('h1', 'done');
      await shows('#history', /a → b.*done/);
      assert.deepEqual(
        [await page.locator('#lost').textContent(), await page.evaluate('window.isSamePage')],
        ['', true],
      );

      renameSync(s.repository.remote, `${s.repository.remote}.away`);
      await shows('#stale', /out of date.*git /).finally(() =>
        renameSync(`${s.repository.remote}.away`, s.repository.remote),
      );
      await shows('#pulse', 'live');
      await second.stop();

      assert.equal(await git(s.repository.clone, 'rev-parse', 'origin/main'), lastFetched);
      await git(s.repository.clone, 'pull', '--ff-only');
      await page.goto(`${(await startDashboard(s, '127.0.0.1:0')).url}/graph?name=${s.namespace}/llm`);
      await shows('#history', /a → b.*done/);
      await shows('footer', 'the work tree');
    } finally {
      await browser.close();
    }
  });
});
