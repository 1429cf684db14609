import assert from 'node:assert/strict';
import { abandonment, promotion } from '../../generators/policy/orders.js';
import { SimulatedFleet, SimulatedGraph, type Source } from '../support/simulation/fleet-world.js';
import { lehmer, pick } from './random-walk.js';

const MOST_REPLICAS = 3;
const MOST_GPUS_EACH = 2;
const INTERVENTIONS = 10;
const MOST_EVENTS = 5000;

const setPaused = (graph: SimulatedGraph, paused) =>
  graph.commit({ ...graph.ledger!, state: { ...graph.ledger!.state, paused } });

/**
 * Three or four graphs on one pool, through upgrades, broken images, resizes, holds, aborts, pauses and scales. Pods must never
 * want more GPUs than the pool has. Once nothing is broken or held, every graph must end, or be refused for a true reason.
 */
export function walkPool(seed: number, overstated = 0): string[] {
  const random = lehmer(seed * 7919);
  const below = (limit: number) => Math.floor(random() * limit);
  const oneOf = <Item>(items: readonly Item[]) => items[below(items.length)];
  const role = () => ({
    replicas: 1 + below(MOST_REPLICAS),
    gpus: 1 + below(MOST_GPUS_EACH),
    surge: 1,
    unavailable: 0,
  });
  const configs = [
    {},
    { rollout: { steps: [{ replicas: 1 }] } },
    { autoscaling: { max: MOST_REPLICAS, cooldownSeconds: 0 } },
  ];
  const sources = Array.from({ length: 3 + below(2) }, (): Source => {
    const roles = oneOf([
      { worker: role() },
      { prefill: role(), decode: role() },
      { worker: { ...role(), replicas: 3, surge: 0, unavailable: 1 } },
    ]);
    return { tag: 'a', roles: roles as never, config: roles.worker?.surge === 0 ? {} : oneOf(configs) };
  });
  const sizeOf = ({ roles }: Source, extra = 0) =>
    Object.values(roles).reduce((total, { replicas, gpus }) => total + (replicas + extra) * gpus, 0);
  const gpus = sources.reduce((total, source) => total + sizeOf(source), 0) + 4 + below(6);
  const group = { name: 'pool', path: '.', after: [], gpus: gpus + overstated };
  const fleet = new SimulatedFleet(
    sources.map((source, at) => new SimulatedGraph(`g${at}`, source, group)),
    gpus,
  );
  fleet.settle();

  const trail: string[] = [];
  let edits = 0;
  const withRole = (graph, change) => {
    const name = oneOf(Object.keys(graph.source.roles));
    return { ...graph.source.roles, [name]: { ...graph.source.roles[name], ...change } };
  };
  const interventions: Record<string, (graph: SimulatedGraph) => unknown> = {
    'upgrade all': () => fleet.graphs.forEach((graph) => graph.edit({ tag: `t${edits}` })),
    upgrade: (graph) => graph.edit({ tag: `t${edits}` }),
    break: (graph) => graph.edit({ tag: `x${edits}` }),
    revert: (graph) => graph.edit({ tag: 'a' }),
    resize: (graph) => graph.edit({ roles: withRole(graph, { gpus: 1 + below(MOST_GPUS_EACH) }) }),
    rescale: (graph) => graph.edit({ roles: withRole(graph, { replicas: 2 + below(MOST_REPLICAS - 1) }) }),
    ask: () =>
      fleet.graphs.forEach((graph) => graph.ask(oneOf(Object.keys(graph.source.roles)), 1 + below(MOST_REPLICAS))),
    promote: (graph) => graph.order(promotion),
    abort: (graph) => graph.order(abandonment),
    pause: (graph) => setPaused(graph, !graph.ledger!.state.paused),
  };
  function intervene() {
    const [name, graph] = [oneOf(Object.keys(interventions)), oneOf(fleet.graphs)];
    edits += 1;
    interventions[name](graph);
    trail.push(`${name} ${graph.name} ${JSON.stringify(graph.source)}`);
  }
  function play(): void {
    for (let count = 0; count < MOST_EVENTS; count++) {
      const events = [
        ...fleet.events(),
        ...(edits < INTERVENTIONS ? [{ kind: 'edit', label: '', happen: intervene }] : []),
      ];
      if (events.length === 0) return;
      const event = pick(events, { commit: 6, sync: 6, pod: 8, edit: 1 }, random);
      trail.push(...[event.label, ...fleet.assessment!.statuses.map(({ reason }) => `(${reason})`)].filter(Boolean));
      event.happen();
      assert.ok(fleet.gpusInUse(true) <= gpus, `pods want ${fleet.gpusInUse(true)} GPUs of ${gpus}`);
    }
    assert.fail('the fleet does not come to rest');
  }

  try {
    play();
    for (const graph of fleet.graphs) {
      setPaused(graph, false);
      graph.edit({ tag: 'last' });
    }
    do play();
    while (fleet.graphs.some((graph, at) => fleet.outcomes[at] === 'AwaitingPromotion' && graph.order(promotion)));
    // Each at the larger of what it runs and what it should, and one of them with its surge.
    const largest = fleet.graphs.map(({ source, pods, ledger }) => {
      const counted = Object.entries(source.roles).map(([name, own]) => [
        name,
        source.config?.autoscaling ? { ...own, replicas: ledger!.state.desired![name] } : own,
      ]);
      return Math.max(
        sizeOf({ ...source, roles: Object.fromEntries(counted) }),
        pods.reduce((total, pod) => total + pod.gpus, 0),
      );
    });
    const isRoomy = largest.reduce((total, size) => total + size) + 2 * MOST_GPUS_EACH <= gpus;
    const allowed = isRoomy ? ['done'] : ['done', 'PoolTooSmall'];
    assert.deepEqual(
      fleet.outcomes.filter((outcome) => !allowed.includes(outcome)),
      [],
    );
  } catch (error: any) {
    const story = trail.filter((line) => !line.startsWith('(')).slice(-60);
    const statuses = fleet.assess().statuses.map(({ name, message }) => `${name}: ${message}`);
    throw new Error([`seed ${seed}, on ${gpus} GPUs: ${error.message}`, ...story, ...statuses].join('\n'), {
      cause: error,
    });
  }
  return trail;
}
