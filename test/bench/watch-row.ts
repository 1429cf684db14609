import { startWorld } from '../e2e/harness/world.js';
import type { Result } from './measure.js';
import { countsText, FOLDERS, idleThenRoll, latency, whileWatching } from './watched.js';

const CASES = [
  [200, 'a folder each'],
  [200, 'one folder'],
  [1000, 'one folder'],
] as const;

export async function watch() {
  const world = await startWorld();
  const observe = (graphs, folderOf) => whileWatching({ world }, { graphs, folderOf }, idleThenRoll);
  try {
    const alone = await observe(1, FOLDERS['one folder']);
    const results: Result[] = [{ work: '`advance --watch`, 1 graph', measured: countsText(alone.counts), bar: 'none' }];
    for (const [graphs, layout] of CASES) {
      const { counts, times } = await observe(graphs, FOLDERS[layout]);
      const work = `\`advance --watch\`, ${graphs.toLocaleString('en')} graphs, ${layout}`;
      const hasGrown = Object.entries(counts).some(([name, count]) => count > alone.counts[name]);
      // The lists of 1,000 graphs take several pages.
      const bar =
        graphs > 200
          ? { bar: '0 idle', holds: counts.whileIdle === 0 }
          : { bar: 'no more than for 1 graph', holds: !hasGrown };
      results.push({ work, measured: countsText(counts), ...bar }, latency(`${work}, pod ready to step pushed`, times));
    }
    return results;
  } finally {
    await world.stop();
  }
}
