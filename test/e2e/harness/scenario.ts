import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { parseArgs } from 'node:util';
import { createStage, type Stage, type StageOptions } from './stage.js';
import { startWorld, type World } from './world.js';

interface ScenarioOptions extends StageOptions {
  /** For a scenario that is meant to break a promise: what every violation, and at least one, must match. */
  breaks?: RegExp;
}

/** Plays one scenario, and then has the monitor judge all that happened. A failure comes with the whole story. */
export async function play(on: World, options: ScenarioOptions, body: (stage: Stage) => Promise<unknown>) {
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  let stage: Stage | undefined;
  try {
    stage = await createStage(on, ending.signal, options);
    await body(stage);
    stage.advance.assertRunning();
    const violations = await stage.violations();
    const unexpected = violations.filter((violation) => !options.breaks?.test(violation));
    assert.ok(unexpected.length === 0, 'promises were broken');
    assert.ok(!options.breaks || violations.length > 0, `no violation matches ${options.breaks}`);
    if (process.env.WAVEGATE_E2E_LOG) console.error(stage.report());
  } catch (error: any) {
    throw new Error(`${error.message}\n${stage?.report()}`, { cause: error });
  } finally {
    ending.abort();
    if (stage) on.forget(stage.namespace);
  }
}

const text = { type: 'string' } as const;
const { grep, fgrep } = parseArgs({
  strict: false,
  options: { grep: { ...text, short: 'g' }, fgrep: { ...text, short: 'f' } },
}).values as Record<string, string>;
const isSelected = (title) => (fgrep ? title.includes(fgrep) : new RegExp(grep ?? '').test(title));

/** Declares scenarios that share a world, which starts with the first of them. */
export function scenariosOn(startItsWorld: () => Promise<World>, atOnce: number) {
  const queue: { test: Mocha.Test; start(): Promise<unknown> }[] = [];
  let playing = 0;
  /** Not the other tests' control plane, whose real CRDs and policies would reach into the scenarios. It ends with the process. */
  let world: Promise<World> | undefined;

  function startQueued() {
    while (playing < atOnce && queue.length > 0) {
      const { test, start } = queue.shift()!;
      if (!test.isPending() && isSelected(test.fullTitle())) start().catch(() => {});
    }
  }

  /** Gives a function that plays the scenario once, however often it is called. */
  function once(options: ScenarioOptions, body: (stage: Stage) => Promise<unknown>) {
    let outcome: Promise<unknown> | undefined;
    async function playInTurn() {
      playing += 1;
      try {
        await play(await (world ??= startItsWorld()), options, body);
      } finally {
        playing -= 1;
        startQueued();
      }
    }
    return () => (outcome ??= playInTurn());
  }

  /** Mocha runs one test at a time, so the first to run also starts those that follow it. */
  function declare(title, start, verdict = (played) => played) {
    const test = it(title, () => {
      const own = start();
      startQueued();
      return verdict(own);
    }).timeout(0);
    queue.push({ test, start });
  }

  function scenario(title, options: ScenarioOptions, body: (stage: Stage) => Promise<unknown>) {
    declare(title, once(options, body));
  }

  /** Several tests that take turns on one stage, for cases that cost less than setting it. The last also hears the monitor. */
  function series(options: ScenarioOptions, setUp, cases: Record<string, (stage: Stage) => Promise<unknown>>) {
    const passed = new Set<string>();
    const start = once(options, async (stage) => {
      await setUp(stage);
      for (const [title, body] of Object.entries(cases)) {
        stage.log(`case: ${title}`);
        await body(stage);
        passed.add(title);
      }
    });
    for (const [at, title] of Object.keys(cases).entries()) {
      const isLast = at === Object.keys(cases).length - 1;
      declare(title, start, (played) =>
        played.catch((error) => (passed.has(title) && !isLast) || Promise.reject(error)),
      );
    }
  }

  return { scenario, series };
}

/** A scenario mostly waits for pods, so each of Mocha's processes plays several. */
export const { scenario, series } = scenariosOn(startWorld, 4);
