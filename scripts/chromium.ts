import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export const CHROMIUM =
  process.env.WAVEGATE_CHROMIUM ??
  NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name))).find(
    existsSync,
  );

export async function launchChromium(): Promise<Browser> {
  if (!CHROMIUM) throw new Error('there is no chromium on PATH or in WAVEGATE_CHROMIUM');
  return chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic', '--disable-lcd-text'] });
}
