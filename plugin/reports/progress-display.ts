import { createLogUpdate } from 'log-update';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { GraphStatus, StatusReason } from '../../generators/rollout/status.js';
import { log, onSay, withoutControls } from '../system/terminal.js';
import { statusLines, statusText } from './status-text.js';

export interface ProgressDisplay {
  show(statuses: readonly GraphStatus[]): void;
  close(): void;
}

const MAX_GRAPHS_DRAWN = 6;

/** Every step passes through these for a moment. */
const PASSING: readonly (StatusReason | undefined)[] = [
  'StepReady',
  'WaitingForSync',
  'PodsTerminating',
  'NoAnswer',
  'NotRoutable',
];
const PASSING_MS = 10_000;

/** A line when a graph's step, reason or details change, but none for a wait that is over at once. */
function logDisplay(): ProgressDisplay {
  const waits = new Map<string, { readonly wait: string; readonly since: number }>();
  const logged = new Map<string, string>();
  return {
    show(statuses) {
      for (const status of statuses) {
        const { state, reason, sequence, details, message } = status;
        const [key, wait] = [`${status.path} ${namespacedName(status)}`, `${state} ${reason} ${sequence}`];
        const seen = waits.get(key);
        const since = seen?.wait === wait ? seen.since : Date.now();
        waits.set(key, { wait, since });
        if (state === 'rolling' && PASSING.includes(reason) && Date.now() - since < PASSING_MS && logged.has(key))
          continue;
        const news = [wait, ...details, state === 'stalled' && reason !== 'WaitingForSync' ? message : ''].join();
        if (logged.get(key) !== news) log(statusLines(status));
        logged.set(key, news);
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
