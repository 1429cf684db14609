import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OWNER, ownerOf } from './owner.js';

const PREFIX = 'wavegate-';

/** Another user's folder, or a TMPDIR that cannot be listed, is no reason to fail. */
function ifPossible(work: () => void): void {
  try {
    work();
  } catch {
    // Left for whoever can.
  }
}

/** A new temporary folder, for the caller to remove. Those that killed runs left are removed first. */
export function makeScratch(): string {
  const parent = realpathSync(tmpdir());
  ifPossible(() => {
    const abandoned = readdirSync(parent).filter((name) => name.startsWith(PREFIX) && ownerOf(name) === 'dead');
    for (const name of abandoned) ifPossible(() => rmSync(join(parent, name), { recursive: true }));
  });
  return mkdtempSync(join(parent, `${PREFIX}${OWNER}-`));
}
