import assert from 'node:assert/strict';
import { playBack } from '../support/simulation/playback.js';
import { budget, goalOf } from '../support/simulation/world.js';

const upgrade = (roles) => ({ from: goalOf('a', roles), edits: [{ goal: goalOf('b', roles) }] });

describe('rounds of pod start-up', () => {
  it('are ceil(N / (S + U)) for a single role', () => {
    for (let replicas = 1; replicas <= 12; replicas++) {
      for (let surge = 0; surge <= 4; surge++) {
        for (let unavailable = surge === 0 ? 1 : 0; unavailable <= 4; unavailable++) {
          const { rounds } = playBack(upgrade({ worker: budget(replicas, surge, unavailable) }));
          assert.equal(
            rounds,
            Math.ceil(replicas / (surge + unavailable)),
            `N ${replicas}, S ${surge}, U ${unavailable}`,
          );
        }
      }
    }
  });

  it("are at most one more than the slowest role's for two roles", () => {
    const budgets = [1, 2, 3, 8].flatMap((replicas) =>
      [
        [1, 0],
        [0, 1],
        [1, 1],
        [2, 2],
      ].map(([surge, unavailable]) => budget(replicas, surge, unavailable)),
    );
    for (const prefill of budgets) {
      for (const decode of budgets) {
        const slowest = Math.max(
          ...[prefill, decode].map((role) => Math.ceil(role.replicas / (role.surge + role.unavailable))),
        );
        const { rounds } = playBack(upgrade({ prefill, decode }));
        assert.ok(rounds <= slowest + 1, `${rounds} rounds for ${JSON.stringify({ prefill, decode })}`);
      }
    }
  });
});
