// Makes the README's picture of the demo's dashboard: npx tsx scripts/picture.ts
import { setTimeout as sleep } from 'node:timers/promises';
import type { GraphStatus } from '../generators/rollout/status.js';
import { serveDashboard } from '../plugin/dashboard/server.js';
import { launchChromium } from './chromium.js';
import { DemoFleet } from './demo-fleet.js';

const FILE = 'docs/dashboard.png';
const MOST_TICKS = 40;
const REASONS = ['PodsFailing', 'Holding', 'WaitingForGpus', 'PodsStarting'];

function isTelling(statuses: readonly GraphStatus[]): boolean {
  const has = (reason: string): boolean => statuses.some((status) => status.reason === reason);
  return REASONS.every(has) && statuses.some(({ state }) => state === 'stalled');
}

const [fleet, browser] = await Promise.all([DemoFleet.open(), launchChromium()]);
try {
  for (let tick = 0; !isTelling(fleet.board.store.statuses); tick++) {
    if (tick === MOST_TICKS) throw new Error(`the model never shows ${REASONS.join(', ')} at once`);
    await sleep(500);
    await fleet.tick();
  }
  const listener = await serveDashboard(fleet.board, '127.0.0.1:0');
  const page = await browser.newPage({ viewport: { width: 1120, height: 600 } });
  await page.goto(listener.url);
  await page.screenshot({ path: FILE, fullPage: true });
  await page.close();
  await listener.close();
  console.log(`Wrote ${FILE}`);
} finally {
  await browser.close();
  fleet.close();
}
