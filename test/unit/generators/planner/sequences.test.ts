import assert from 'node:assert/strict';
import type { Goal } from '../../../../generators/planner/goal.js';
import { playBack, spell, type Story } from '../../../support/simulation/playback.js';
import { budget, goalOf } from '../../../support/simulation/world.js';

const FOUR = { worker: budget(4, 1, 1) };
const TWO = { worker: budget(2, 1, 0) };
const PAIR = { prefill: budget(1, 1, 0), decode: budget(8, 2, 2) };

/** From generation a through the others, each made when the rollout rests unless `after` says when. */
function story(
  roles,
  generations: (string | null)[],
  { after, ...rest }: Partial<Story> & { after?: number } = {},
): Story {
  const edits = generations.map((id) => ({ goal: goalOf(id, id === null ? {} : roles), after }));
  return { from: goalOf('a', roles), edits, ...rest };
}

function change(from, to, generation = 'b', gpuBudget?: number): Story {
  return { from: goalOf('a', from), edits: [{ goal: goalOf(generation, to, gpuBudget) }] };
}

function rescale(from, to, after: number): Story {
  return { from: goalOf('a', from), edits: [{ goal: goalOf('b', from) }, { goal: goalOf('b', to), after }] };
}

function assertSteps(played: Story, expected: string): void {
  const { states, end } = playBack(played);
  assert.deepEqual(states.map(spell), expected.trim().split(/\s*[,\n]\s*/));
  assert.equal(end.kind, 'done');
}

const SEQUENCES: [string, Story, string][] = [
  [
    'A to B',
    story(FOUR, ['b']),
    `surge a=4 b=1, drain a=3 b=1, surge a=3 b=2
     drain a=1 b=2, surge a=1 b=4
     drain a=0 b=4, cleanup a=0 b=4, settle b=4`,
  ],
  [
    'A to B with one replica',
    story({ worker: budget(1, 1, 0) }, ['b']),
    'surge a=1 b=1, drain a=0 b=1, cleanup a=0 b=1, settle b=1',
  ],
  [
    'A to B to A, before B serves',
    story(FOUR, ['b', 'a'], { after: 3 }),
    `surge a=4 b=1, drain a=3 b=1, surge a=3 b=2
     drain a=3 b=0, surge a=4 b=0, cleanup a=4 b=0, settle a=4`,
  ],
  [
    'A to B to A, when B serves most traffic',
    story(FOUR, ['b', 'a'], { after: 5 }),
    `surge a=4 b=1, drain a=3 b=1, surge a=3 b=2, drain a=1 b=2, surge a=1 b=4
     drain a=1 b=2, surge a=3 b=2
     drain a=3 b=0, surge a=4 b=0, cleanup a=4 b=0, settle a=4`,
  ],
  [
    'A to B to A, once the prune guard of A is lifted',
    story(TWO, ['b', 'a'], { after: 5 }),
    `surge a=2 b=1, drain a=1 b=1, surge a=1 b=2, drain a=0 b=2, cleanup a=0 b=2
     surge a=1 b=2, drain a=1 b=1, surge a=2 b=1, drain a=2 b=0, cleanup a=2 b=0, settle a=2`,
  ],
  [
    'A to B to C',
    story(FOUR, ['b', 'c'], { after: 5 }),
    `surge a=4 b=1, drain a=3 b=1, surge a=3 b=2, drain a=1 b=2, surge a=1 b=4
     surge a=1 b=4 c=0, drain a=1 b=2 c=0, surge a=1 b=2 c=2
     drain a=0 b=1 c=2, surge a=0 b=1 c=4, cleanup a=0 b=1 c=4, cleanup b=1 c=4
     drain b=0 c=4, cleanup b=0 c=4, settle c=4`,
  ],
  [
    'A to a B that never becomes ready, then C',
    story(FOUR, ['b', 'c'], { broken: ['b'] }),
    `surge a=4 b=1, drain a=3 b=1, surge a=3 b=2
     surge a=3 b=2 c=0, drain a=3 b=0 c=0, surge a=3 b=0 c=2, cleanup a=3 b=0 c=2, cleanup a=3 c=2
     drain a=1 c=2, surge a=1 c=4, drain a=0 c=4, cleanup a=0 c=4, settle c=4`,
  ],
  [
    'a broken A fixed by B',
    story(TWO, ['b'], { broken: ['a'] }),
    'surge a=2 b=1, drain a=1 b=1, surge a=1 b=2, drain a=0 b=2, cleanup a=0 b=2, settle b=2',
  ],
  [
    '1 prefill with 8 decode',
    story(PAIR, ['b']),
    `surge a=1+8 b=1+2, drain a=1+6 b=1+2, surge a=1+6 b=1+4
     drain a=1+2 b=1+4, surge a=1+2 b=1+8
     drain a=0+0 b=1+8, cleanup a=0+0 b=1+8, settle b=1+8`,
  ],
  [
    'roles in proportion, though prefill could roll faster',
    story({ prefill: budget(4, 2, 0), decode: budget(4, 1, 0) }, ['b']),
    `surge a=4+4 b=2+1, drain a=3+3 b=2+1, surge a=3+3 b=3+2, drain a=2+2 b=3+2, surge a=2+2 b=4+3
     drain a=1+1 b=4+3, surge a=1+1 b=4+4, drain a=0+0 b=4+4, cleanup a=0+0 b=4+4, settle b=4+4`,
  ],
  [
    'surge 0 with no spare GPU',
    story({ worker: budget(2, 0, 1) }, ['b']),
    `surge a=2 b=0, drain a=1 b=0, surge a=1 b=1
     drain a=0 b=1, surge a=0 b=2, cleanup a=0 b=2, settle b=2`,
  ],
  [
    'Recreate',
    story({ worker: budget(4, 1, 1, true) }, ['b']),
    'surge a=4 b=0, drain a=0 b=0, surge a=0 b=4, cleanup a=0 b=4, settle b=4',
  ],
  [
    'a rescale up mid-rollout',
    rescale(FOUR, { worker: budget(6, 1, 1) }, 3),
    `surge a=4 b=1, drain a=3 b=1, surge a=3 b=2
     surge a=3 b=4, drain a=1 b=4, surge a=1 b=6, drain a=0 b=6, cleanup a=0 b=6, settle b=6`,
  ],
  [
    'a rescale down mid-rollout',
    rescale(FOUR, TWO, 5),
    `surge a=4 b=1, drain a=3 b=1, surge a=3 b=2, drain a=1 b=2, surge a=1 b=4
     drain a=0 b=2, cleanup a=0 b=2, settle b=2`,
  ],
  [
    'one role rescaled up and one down mid-rollout',
    rescale(PAIR, { prefill: budget(2, 1, 0), decode: budget(4, 1, 1) }, 3),
    `surge a=1+8 b=1+2, drain a=1+6 b=1+2, surge a=1+6 b=1+4
     surge a=1+6 b=2+4, drain a=1+3 b=2+4
     drain a=0+0 b=2+4, cleanup a=0+0 b=2+4, settle b=2+4`,
  ],
  ['a rescale up at rest', change(TWO, FOUR, 'a'), 'surge a=4'],
  ['a rescale down at rest', change(FOUR, TWO, 'a'), 'drain a=2'],
  ['a rescale to zero', change(FOUR, { worker: budget(0, 1, 0) }, 'a'), 'drain a=0'],
  [
    'a renamed worker',
    change(FOUR, { renamed: FOUR.worker }, 'b', 5),
    `surge a=4 b=1, drain a=3 b=1, surge a=3 b=2, drain a=1 b=2, surge a=1 b=4
     drain a=0 b=4, cleanup a=0 b=4, settle b=4`,
  ],
  [
    'a dropped role',
    change({ prefill: budget(2, 1, 0), decode: budget(4, 2, 0) }, { decode: budget(4, 2, 0) }),
    `surge a=2+4 b=2, drain a=1+2 b=2, surge a=1+2 b=4
     drain a=0+0 b=4, cleanup a=0+0 b=4, settle b=4`,
  ],
  ['a removed graph', story(PAIR, [null]), 'drain a=0+0, cleanup a=0+0, cleanup'],
  [
    'a gpuBudget tighter than the surge',
    change({ worker: budget(2, 2, 0) }, { worker: budget(2, 2, 0) }, 'b', 3),
    'surge a=2 b=1, drain a=1 b=1, surge a=1 b=2, drain a=0 b=2, cleanup a=0 b=2, settle b=2',
  ],
  [
    'a broken A that holds the whole gpuBudget',
    { ...change(TWO, TWO, 'b', 2), broken: ['a'] },
    `surge a=2 b=0, drain a=1 b=0, surge a=1 b=1
     drain a=0 b=1, surge a=0 b=2, cleanup a=0 b=2, settle b=2`,
  ],
  ...(['argocd', 'flux'] as const).map((syncer): [string, Story, string] => [
    `a B that admission refuses, then C, on ${syncer}`,
    story(TWO, ['b', 'c'], { refused: ['b/worker'], syncer }),
    `surge a=2 b=1, cleanup a=2 b=~, surge a=2 b=~ c=1, cleanup a=2 c=1
     drain a=1 c=1, surge a=1 c=2, drain a=0 c=2, cleanup a=0 c=2, settle c=2`,
  ]),
  [
    'a B of which Argo CD applies one role, then A',
    story(PAIR, ['b', 'a'], { refused: ['b/decode'] }),
    `surge a=1+8 b=1+2, cleanup a=1+8 b=1+~, drain a=1+8 b=0+~
     cleanup a=1+8 b=0+~, settle a=1+8`,
  ],
  [
    'a B of which Flux applies nothing, then A',
    story(PAIR, ['b', 'a'], { refused: ['b/decode'], syncer: 'flux' }),
    'surge a=1+8 b=1+2, cleanup a=1+8 b=~+~, settle a=1+8',
  ],
  [
    'three generations and room for two prefills',
    story({ prefill: budget(1, 1, 0), decode: budget(2, 1, 0) }, ['b', 'c'], { after: 2 }),
    `surge a=1+2 b=1+1, drain a=1+1 b=1+1
     surge a=1+1 b=1+1 c=0+0, surge a=1+2 b=1+1 c=0+0, drain a=1+2 b=0+0 c=0+0
     surge a=1+2 b=0+0 c=1+1, cleanup a=1+2 b=0+0 c=1+1, cleanup a=1+2 c=1+1
     drain a=1+1 c=1+1, surge a=1+1 c=1+2, drain a=0+0 c=1+2, cleanup a=0+0 c=1+2, settle c=1+2`,
  ],
  ['a graph with no workers', change({}, {}), 'surge a= b=, settle b='],
  ['a removed graph with no workers', story({}, [null]), 'cleanup'],
  ['a graph at zero replicas', story({ worker: budget(0, 1, 0) }, ['b']), 'surge a=0 b=0, cleanup a=0 b=0, settle b=0'],
];

describe('step sequences', () => {
  const shapes = {
    Deployments: { gpus: 1, drops: 'unready-first' },
    'LeaderWorkerSets and PodCliqueSets': { gpus: 1, drops: 'highest-index' },
  } as const;
  for (const [kinds, shape] of Object.entries(shapes)) {
    describe(`of ${kinds}`, () => {
      for (const [name, played, expected] of SEQUENCES) it(name, () => assertSteps({ ...played, shape }, expected));
    });
  }

  it('finish when a fix drops or renames the role that never started', () => {
    const [prefill, decode] = [budget(1, 1, 0), budget(8, 4, 4)];
    for (const roles of [{ decode }, { ctx: prefill, decode }] as Goal['roles'][]) {
      const broken = story({ prefill, decode }, ['b'], { broken: ['b/prefill'] });
      assert.equal(playBack({ ...broken, edits: [...broken.edits, { goal: goalOf('c', roles) }] }).end.kind, 'done');
    }
  });

  it('charge a replica of several nodes with all its GPUs', () => {
    const roles = { worker: budget(2, 2, 0) };
    const played = { ...change(roles, roles, 'b', 63), shape: { gpus: 16, drops: 'highest-index' } } as const;
    assert.equal(spell(playBack(played).states[0]), 'surge a=2 b=1');
  });
});
