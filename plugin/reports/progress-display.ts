import { createLogUpdate } from 'log-update';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { onSay, say, withoutControls } from '../system/terminal.js';
import { statusLines, statusText } from './status-text.js';

export interface ProgressDisplay {
  show(statuses: readonly GraphStatus[]): void;
  close(): void;
}

const MAX_GRAPHS_DRAWN = 6;

/** A line whenever a graph's wait changes. */
function logDisplay(): ProgressDisplay {
  const last = new Map<string, string>();
  return {
    show(statuses) {
      for (const status of statuses) {
        const text = statusLines(status);
        if (last.get(namespacedName(status)) !== text) say(text);
        last.set(namespacedName(status), text);
      }
    },
    close: () => undefined,
  };
}

function frameOf(statuses: readonly GraphStatus[]): string {
  const busy = statuses.filter(({ state }) => state !== 'done');
  const drawn = (statuses.length <= MAX_GRAPHS_DRAWN ? statuses : busy).slice(0, MAX_GRAPHS_DRAWN);
  const total =
    statuses.length > drawn.length ? [`${statuses.length - busy.length} of ${statuses.length} graphs are done.`] : [];
  return withoutControls([...drawn.map((status) => statusText(status, Date.now())), ...total].join('\n\n'));
}

/** A block that is redrawn in place, below the lines that scroll by. */
function terminalDisplay(): ProgressDisplay {
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  let current: readonly GraphStatus[] = [];
  const ticker = setInterval(() => draw(frameOf(current)), 1000).unref();
  onSay(() => draw.clear());
  return {
    show(statuses) {
      current = statuses;
      draw(frameOf(current));
    },
    close() {
      clearInterval(ticker);
      onSay(undefined);
      draw.done();
    },
  };
}

export function openProgressDisplay(): ProgressDisplay {
  return process.stderr.isTTY ? terminalDisplay() : logDisplay();
}
