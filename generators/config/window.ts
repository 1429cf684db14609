import { Cron } from 'croner';
import * as z from 'zod';

const MAX_WINDOW_SECONDS = 366 * 24 * 3600;

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

function nextStart(cron: string, timezone: string, after: number): number | undefined {
  return new Cron(cron, { timezone, mode: '5-part' }).nextRun(new Date(after))?.getTime();
}

/** A line with a colon would be taken for one date. */
function isCronLine(cron: string): boolean {
  try {
    return !cron.includes(':') && nextStart(cron, 'UTC', 0) !== undefined;
  } catch {
    return false;
  }
}

export const Window = z.strictObject({
  cron: z
    .string()
    .max(200)
    .refine(
      isCronLine,
      'not a cron line that ever fires: give minute, hour, day, month and weekday, as in "0 2 * * 1-5"',
    )
    .describe('When it opens: minute, hour, day, month and weekday.'),
  seconds: z.int().min(60).max(MAX_WINDOW_SECONDS).describe('How long it stays open.'),
  timeZone: z
    .string()
    .refine(isTimeZone, 'not a time zone: write it like Europe/Berlin')
    .default('UTC')
    .describe('The IANA time zone of the cron line.'),
});
export type Window = z.infer<typeof Window>;

/** When the window that is open now, or else the next, opens. In epoch milliseconds. */
export function opensAt({ cron, seconds, timeZone }: Window, now: number): number {
  return nextStart(cron, timeZone, now - seconds * 1000) ?? Infinity;
}
