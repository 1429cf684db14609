import assert from 'node:assert/strict';
import { opensAt } from '../../../../generators/config/window.js';

describe('a window of one hour in Berlin', () => {
  const cases = [
    ['opens at 9 in winter', '0 9 * * *', '2026-03-28T05:00:00Z', '2026-03-28T08:00:00Z'],
    ['is open to its last second', '0 9 * * *', '2026-03-28T08:59:59Z', '2026-03-28T08:00:00Z'],
    ['opens 23 hours later when summer time begins', '0 9 * * *', '2026-03-28T09:00:00Z', '2026-03-29T07:00:00Z'],
    ['opens 25 hours later when it ends', '0 9 * * *', '2026-10-24T08:00:00Z', '2026-10-25T08:00:00Z'],
    [
      'opens as the clocks move, at a time that is skipped',
      '30 2 * * *',
      '2026-03-28T12:00:00Z',
      '2026-03-29T01:00:00Z',
    ],
    ['opens at the first of a time that comes twice', '30 2 * * *', '2026-10-24T12:00:00Z', '2026-10-25T00:30:00Z'],
    ['and not at the second', '30 2 * * *', '2026-10-25T01:45:00Z', '2026-10-26T01:30:00Z'],
    ['keeps to its weekdays', '0 9 * * 1-4', '2026-03-27T08:30:00Z', '2026-03-30T07:00:00Z'],
  ];
  for (const [title, cron, now, opens] of cases) {
    it(title, () => {
      const at = opensAt({ cron, seconds: 3600, timeZone: 'Europe/Berlin' }, Date.parse(now));
      assert.deepEqual(new Date(at), new Date(opens));
    });
  }
});
