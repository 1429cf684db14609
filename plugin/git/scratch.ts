import { createHash, randomUUID } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';

/** A process id means something only on one machine, and on Linux only in one boot and one container. */
function processSpace(): string {
  if (process.platform !== 'linux') return hostname();
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid');
  } catch {
    return randomUUID();
  }
}

const SPACE = createHash('sha256').update(processSpace()).digest('hex').slice(0, 12);

/** Goes into the name of whatever a kill would leave behind. */
export const OWNER = `${SPACE}-${process.pid}`;

/** What became of the process whose `OWNER` is in this name. */
export function ownerOf(name: string): 'running' | 'dead' | 'unknown' {
  const pid = new RegExp(`-${SPACE}-(\\d+)-`).exec(name)?.[1];
  if (!pid) return 'unknown';
  try {
    process.kill(Number(pid), 0);
    return 'running';
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH' ? 'dead' : 'running';
  }
}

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
