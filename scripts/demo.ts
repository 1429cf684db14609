import { parseArgs } from 'node:util';
import { delay, shutdownSignal } from '../plugin/system/delay.js';

const TICK_MS = 2000;

async function playDashboard(address: string): Promise<void> {
  const [{ serveDashboard }, { DemoFleet }] = await Promise.all([
    import('../plugin/dashboard/server.js'),
    import('./demo-fleet.js'),
  ]);
  const signal = shutdownSignal();
  // Ctrl-C also ends any Git command that is running.
  const unlessStopped = (error: unknown): undefined => {
    if (!signal.aborted) throw error;
  };
  const fleet = await DemoFleet.open().catch(unlessStopped);
  if (!fleet) return;
  try {
    const listener = await serveDashboard(fleet.board, address);
    console.log(
      'This demo needs no cluster. Its commits are real, but the cluster is a MODEL, and so are its metrics.',
    );
    console.log(`Open ${listener.url}, and press Ctrl-C to stop.`);
    for (; !signal.aborted; await delay(TICK_MS, signal)) await fleet.tick().catch(unlessStopped);
    await listener.close();
  } finally {
    fleet.close();
  }
}

const { values } = parseArgs({
  options: { dashboard: { type: 'boolean' }, listen: { type: 'string', default: '127.0.0.1:8080' } },
});
await (values.dashboard ? playDashboard(values.listen) : import('./demo-rollout.js'));
