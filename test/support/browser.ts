import assert from 'node:assert/strict';
import { join } from 'node:path';
import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { CHROMIUM } from '../../scripts/chromium.js';

export { launchChromium } from '../../scripts/chromium.js';

export const HOSTILE = `</pre></code></svg><img src=x onerror="document.title='broken'"><script>document.title='broken'</script>`;

const SCREENS = { desktop: { width: 1200, height: 800 }, phone: { width: 390, height: 800 } };

export const describeWithChromium = (title, body) =>
  describe(title, CHROMIUM ? body : () => it('is skipped without chromium on PATH or in WAVEGATE_CHROMIUM'));

/** Checks a page on a phone in the dark, and on a desktop in the light. It leaves pictures in the folder that WAVEGATE_SCREENSHOTS names. */
export async function assertUsable(page: Page, name: string) {
  await page.evaluate(axe.source);
  for (const [screen, colorScheme] of [
    ['phone', 'dark'],
    ['desktop', 'light'],
  ] as const) {
    const view = `${name}-${screen}-${colorScheme}`;
    await page.setViewportSize(SCREENS[screen]);
    await page.emulateMedia({ colorScheme });
    const folder = process.env.WAVEGATE_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${view}.png`), fullPage: true });
    const seen: any = await page.evaluate(`(async () => ({
      width: document.documentElement.scrollWidth,
      red: parseInt(getComputedStyle(document.body).backgroundColor.slice(4)),
      clipped: [...document.querySelectorAll('section, details, figure')].filter((box) => box.scrollWidth > box.clientWidth).length,
      faults: (await axe.run({ preload: false, resultTypes: ['violations'], rules: { 'target-size': { enabled: true } } }))
        .violations.map(({ id, nodes }) => id + ': ' + nodes[0].html + nodes[0].failureSummary),
    }))()`);
    assert.deepEqual(
      [seen.faults, seen.width, seen.clipped],
      [[], SCREENS[screen].width, 0],
      `${view}: ${JSON.stringify(seen)}`,
    );
    assert.equal(seen.red < 128, colorScheme === 'dark', view);
  }
}

export const focusedText = (page: Page) => page.evaluate('document.activeElement.textContent');
