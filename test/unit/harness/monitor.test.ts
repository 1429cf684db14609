import assert from 'node:assert/strict';
import { decode } from '../../e2e/harness/graph-source.js';
import { COMPONENT, GRAPH, HASH, SEQUENCE } from '../../e2e/harness/kinds.js';
import { checkPromises } from '../../e2e/harness/monitor.js';

/** Writes a history of watch events by hand. It starts with the graph's generation `a`, ready, at step 1. */
function historyOf(graph, settings = {}) {
  const events: any[] = [];
  const live = new Map();
  const labels = (role, hash) => ({ [GRAPH]: 'llm', [COMPONENT]: role, [HASH]: hash });
  const edits = [{ graph, soakSeconds: 0, afterSequence: -1, version: Infinity, ...settings }];
  const killed = new Set<string>();

  function put(name, object) {
    events.push({ object, previous: live.get(name), version: events.length + 1, at: 10_000 });
    live.set(name, object);
  }

  const history = {
    killed,
    remove: (name) => put(name, undefined),
    scale(role, hash, replicas, step, more = {}) {
      const metadata = { name: `${role}-${hash}`, labels: labels(role, hash), annotations: { [SEQUENCE]: `${step}` } };
      put(metadata.name, { kind: 'Deployment', metadata, spec: { replicas, ...more } });
    },
    /** `name` is `<role>-<hash>-<number>`. */
    pod(name, { ready = true, readyAt = 0, stopping = false, group = undefined }: any = {}) {
      const [role, hash] = name.split('-');
      const own = { ...labels(role, hash), 'leaderworkerset.sigs.k8s.io/group-index': group };
      put(name, {
        kind: 'Pod',
        metadata: { name, uid: name, labels: own, deletionTimestamp: stopping },
        spec: {
          containers: [{ resources: { limits: { 'nvidia.com/gpu': '2' } } }],
          volumes: [{ configMap: { name: hash } }],
        },
        status: {
          conditions: [
            { type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: new Date(readyAt).toISOString() },
          ],
        },
      });
    },
    configMap: (name, value) => put(name, { kind: 'ConfigMap', metadata: { name }, data: { value } }),
    edit: (next, afterSequence) => edits.push({ ...edits[0], graph: next, afterSequence, version: events.length }),
    /** The events are given in reverse, since watches of different kinds deliver in any order. */
    broken: () => checkPromises('llm', events.toReversed(), edits, killed).map((violation) => violation.split(':')[0]),
  };
  for (const [role, { replicas, nodes }] of Object.entries<any>(graph.roles)) {
    history.scale(role, 'a', replicas, 1);
    for (let index = 0; index < replicas * (nodes ?? 1); index++) {
      history.pod(`${role}-a-${index}`, { group: nodes && Math.floor(index / nodes) });
    }
  }
  edits[0].version = events.length;
  return history;
}

describe('the monitor', () => {
  const two = decode('a', { replicas: 2 });

  function drainAfter(newPod, settings?) {
    const history = historyOf(two, settings);
    history.scale('decode', 'b', 1, 2);
    history.pod('decode-b-0', newPod);
    history.scale('decode', 'a', 1, 3);
    history.pod('decode-a-1', { stopping: true });
    return history;
  }

  it('passes a drain that a ready replica covers', () => assert.deepEqual(drainAfter({}).broken(), []));
  it('reports a drain that an unready one covers', () =>
    assert.deepEqual(drainAfter({ ready: false }).broken(), ['floor']));

  it('counts a replica only once it has soaked', () => {
    assert.deepEqual(drainAfter({ readyAt: 5000 }, { soakSeconds: 5 }).broken(), []);
    assert.deepEqual(drainAfter({ readyAt: 6000 }, { soakSeconds: 5 }).broken(), ['floor']);
  });

  it('blames no step for a killed pod, but does for going lower still', () => {
    const history = historyOf(two);
    history.killed.add('decode-a-0');
    history.pod('decode-a-0', { stopping: true });
    assert.deepEqual(history.broken(), []);
    history.scale('decode', 'a', 0, 2);
    history.pod('decode-a-1', { stopping: true });
    assert.deepEqual(history.broken(), ['floor']);
  });

  it('counts no decode replica whose generation has lost its prefill', () => {
    const history = historyOf({ image: 'a', roles: { prefill: { replicas: 1 }, decode: { replicas: 2 } } });
    for (const role of ['prefill', 'decode']) {
      history.scale(role, 'b', 1, 2);
      history.pod(`${role}-b-0`);
    }
    history.scale('prefill', 'a', 0, 3);
    history.pod('prefill-a-0', { stopping: true });
    assert.deepEqual(history.broken(), ['floor']);
  });

  it('counts a group only when all its pods are there and ready', () => {
    const history = historyOf(decode('a', { replicas: 1, nodes: 2 }));
    history.scale('decode', 'b', 1, 2);
    history.pod('decode-b-0', { group: 0 });
    history.scale('decode', 'a', 0, 3);
    history.pod('decode-a-0', { group: 0, stopping: true });
    assert.deepEqual(history.broken(), ['floor']);
  });

  it('judges a step by the budgets that held at its commit', () => {
    for (const [afterSequence, expected] of [
      [1, []],
      [2, ['floor']],
    ] as const) {
      const history = historyOf(two);
      history.edit(decode('a', { replicas: 1 }), afterSequence);
      history.scale('decode', 'a', 1, 2);
      history.pod('decode-a-1', { stopping: true });
      assert.deepEqual(history.broken(), expected);
    }
  });

  it('counts terminating pods against the ceiling and the GPU budget', () => {
    const history = drainAfter({}, { gpuBudget: 6 });
    history.scale('decode', 'b', 2, 4);
    history.pod('decode-b-1', { ready: false });
    assert.deepEqual(history.broken(), ['ceiling', 'gpuBudget']);
  });

  it('reports two generations at once under Recreate', () => {
    const history = historyOf(decode('a', { replicas: 2, recreate: true }));
    history.remove('decode-a-1');
    history.pod('decode-b-0');
    assert.deepEqual(history.broken(), ['recreate']);
  });

  it('reports a workload that goes before its last pod', () => {
    const history = historyOf(decode('a', { replicas: 1, unavailable: 1 }));
    history.scale('decode', 'a', 0, 2);
    history.pod('decode-a-0', { stopping: true });
    history.remove('decode-a');
    assert.deepEqual(history.broken(), ['cleanup']);
  });

  it('reports a ConfigMap that changes or goes under a pod', () => {
    const history = historyOf(two);
    history.configMap('a', 'old');
    history.configMap('a', 'new');
    history.remove('a');
    assert.deepEqual(history.broken(), ['cleanup', 'cleanup']);
  });

  it('reports a workload whose template changes', () => {
    const history = historyOf(two);
    history.scale('decode', 'a', 2, 2, { template: { spec: {} } });
    assert.deepEqual(history.broken(), ['restart']);
  });
});
