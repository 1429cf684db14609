import assert from 'node:assert/strict';
import { isRecorded } from '../../../../generators/project/desired-generation.js';
import { ledgerWith, resolveRollout } from '../../../../generators/project/rollout.js';
import { adopted, created, dgdOf, named, operated, projectOf, rendered } from '../../../support/adopted-graph.js';

const [A, B] = [dgdOf({ multinode: { nodeCount: 2 } }), dgdOf({ image: 'b:1.4.0' })];
const at = (replicas) => ({ Decode: { replicas, wave: 'cleanup', guarded: true } });

/** Records the source's generation beside those of `before`, with these counts. */
function stepTo(dgd, config, sequence, counts, before?) {
  const project = projectOf([dgd], config, before);
  const rollout = resolveRollout(project.graphs[0], project.config);
  const generations = rollout.generations.map(({ id }, index) => ({ id, roles: at(counts[index]) }));
  return ledgerWith(project, project.graphs[0], rollout, {
    sequence,
    phase: 'surge',
    paused: false,
    generations,
  } as any);
}

function halfway(config = {}) {
  const first = stepTo(A, config, 1, [2]);
  const ledger = stepTo(B, config, 7, [1, 2], first);
  return { first, ledger, objects: rendered([B], ledger, config).map(created) };
}

const bodies = (objects) => objects.map(({ kind, metadata, spec }) => [kind, metadata.name, metadata.labels, spec]);
const provenances = ({ found }) => found.map(({ provenance }) => provenance);
const passesForSource = (dgd, { ledger }) => isRecorded(projectOf([dgd], {}, ledger).graphs[0]);

describe('rebuilding a ledger', () => {
  for (const target of ['native', 'grove', 'dcd']) {
    it(`renders what is live, from the cluster alone, on ${target}`, () => {
      const { ledger, objects } = halfway({ target });
      const rebuilt = adopted([B], objects, { config: { target } });
      assert.deepEqual(provenances(rebuilt), ['cluster', 'source']);
      assert.deepEqual(bodies(rendered([B], rebuilt.ledger, { target })), bodies(objects));
      assert.equal(rebuilt.ledger.state.sequence, 8);
      const sizes = ({ generations }) =>
        generations.map(({ roles: { Decode } }) => [Decode.gpus, Decode.podsPerReplica]);
      assert.deepEqual(sizes(rebuilt.ledger), sizes(ledger));
    });
  }

  it('takes files from a rewound ledger and from history, and passes every sequence that was committed', () => {
    const { first, ledger, objects } = halfway();
    const rewound = { ...first, state: { ...first.state, paused: true } };
    const rebuilt = adopted([B], objects, {
      ledger: rewound,
      history: { sequence: 9, generations: [ledger.generations[1]] },
    });
    assert.deepEqual(provenances(rebuilt), ['ledger', 'history']);
    assert.deepEqual(
      [rebuilt.ledger.generations, rebuilt.ledger.state.sequence, rebuilt.ledger.state.paused],
      [ledger.generations, 10, true],
    );
  });

  it('leaves a ledger that is at or ahead of the cluster', () => {
    const { first, ledger, objects } = halfway();
    for (const live of [objects, rendered([A], first).map(created)])
      assert.equal(adopted([B], live, { ledger }).ledger, ledger);
  });

  it('takes no file that would restart the pods, and does not pass edited workers for the source', () => {
    const { ledger, objects } = halfway();
    const { template } = named(objects, 'Deployment', /decode/).spec;
    template.spec.containers[0].image = 'by-hand:1';
    const rebuilt = adopted([B], objects, { history: { generations: ledger.generations } });
    assert.deepEqual(named(rendered([B], rebuilt.ledger), 'Deployment', /decode/).spec.template, template);
    assert.equal(passesForSource(B, rebuilt), false);
  });

  it('knows adopted workers and frontends again with no history', () => {
    const objects = rendered([B], adopted([B], operated(B)).ledger).map(created);
    const rebuilt = adopted([B], objects);
    assert.deepEqual(bodies(rendered([B], rebuilt.ledger)), bodies(objects));
    assert.deepEqual([passesForSource(B, rebuilt), passesForSource(A, adopted([A], objects))], [true, false]);
  });

  it('keeps the frontend and the account of a graph that has left the source', () => {
    const { objects } = halfway();
    const names = (list) => list.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();
    assert.deepEqual(names(rendered([], adopted([], objects).ledger)), names(objects));
  });

  it('passes the anchor of a graph on the operator target', () => {
    const config = { target: 'operator' };
    const anchor = named(halfway().objects, 'ConfigMap', /wavegate/);
    const { state, generations } = adopted([B], [...operated(B), anchor], { config }).ledger;
    assert.deepEqual([state.sequence, generations.map(({ target }) => target)], [8, ['operator']]);
  });
});
