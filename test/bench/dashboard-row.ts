import { serveDashboard } from '../../plugin/dashboard/server.js';
import { CHROMIUM, launchChromium } from '../../scripts/chromium.js';
import { bareBoard, statusesOf } from '../support/board.js';
import { duration, median, type Result } from './measure.js';

const [GRAPHS, STEPS, BAR_MS] = [1000, 10, 2000];

/** Every graph takes each step. Fetching from Git and assessing come before the store, and are the `watch` row's. */
export async function dashboard(): Promise<Result[]> {
  const work = '`dashboard`, 1,000 graphs';
  if (!CHROMIUM) return [{ work, measured: 'skipped: no Chromium', bar: 'none' }];
  const board = bareBoard();
  board.store.write('', { statuses: statusesOf(GRAPHS) });
  const [listener, browser] = await Promise.all([serveDashboard(board, '127.0.0.1:0'), launchChromium()]);
  try {
    const page = await browser.newPage();
    await page.goto(listener.url);
    const bodies = ['/', '/style.css', '/live.js'].map(async (path) =>
      (await fetch(listener.url + path)).arrayBuffer(),
    );
    const bytes = (await Promise.all(bodies)).reduce((all, { byteLength }) => all + byteLength, 0);
    const times: number[] = [];
    for (let step = 1; step <= STEPS; step++) {
      const message = `At step ${step}.`;
      const [statuses, startedAt] = [statusesOf(GRAPHS, { message }), performance.now()];
      board.store.write('', { statuses });
      await page.waitForFunction((text) => document.querySelector('tbody')!.textContent!.includes(text), message);
      times.push(performance.now() - startedAt);
    }
    const slowest = Math.max(...times);
    return [
      { work: `${work}: the first view`, measured: `${Math.round(bytes / 1000)} kB`, bar: '1 MB', holds: bytes < 1e6 },
      {
        work: `${work}: from a step's new statuses to the changed page in Chromium`,
        measured: `${duration(median(times))}, and at most ${duration(slowest)} in ${STEPS} steps`,
        bar: '2 s',
        holds: slowest <= BAR_MS,
      },
    ];
  } finally {
    await browser.close();
    await listener.close();
  }
}
