import assert from 'node:assert/strict';
import { run, tempFolder, wavegate, writeFiles } from '../support/cli.js';
import { idOf } from '../support/graphs.js';
import { MISREAD, SERVED } from '../support/misread-graphs.js';

/** The `dist/wavegate.cjs` of the last release. */
const RELEASED = process.env.WAVEGATE_RELEASED;

/** From release 0.1.0, on the native and operator targets. */
const IDS = {
  sidecar: ['5a33f396', '83afe616'],
  ranks: ['2a2e5d27', '23ce86d5'],
  spelling: ['071687a8', '2f328022'],
  claim: ['3daf8b5a', '0d46ef94'],
  elastic: ['09540f58', '82b7c427'],
  sglang: ['cb75ed24', '3ec32509'],
  trtllm: ['d7ab7b61', 'a67a2244'],
  router: ['3dc1e702', 'a4674b9e'],
  ports: ['99cc03c1', '9e92d230'],
  mp: ['f28f10a4', '1fab1ce7'],
  mpi: ['ac7a04c4', '822f5502'],
};
const SOURCES = { ...MISREAD, ...SERVED };

/** Each source as a graph of its own name. */
function filesOf(spec = {}) {
  const entries = Object.entries<any[]>(SOURCES).map(([name, [graph, ...others]]) => {
    const renamed = { ...graph, metadata: { ...graph.metadata, name }, spec: { ...graph.spec, ...spec } };
    return [`${name}.yaml`, [renamed, ...others].map((each) => JSON.stringify(each)).join('\n---\n')];
  });
  return Object.fromEntries(entries);
}

const workersIn = ({ stdout }) =>
  JSON.parse(stdout)
    .items.filter(({ metadata }) => metadata.labels?.['nvidia.com/dynamo-worker-hash'])
    .map(({ kind, metadata, spec }) => [`${kind}/${metadata.name}`, spec]);

describe('workers whose pods have been corrected since release 0.1.0', () => {
  it('keep their generation ids', () => {
    for (const [name, ids] of Object.entries(IDS))
      assert.deepEqual(
        ['native', 'operator'].map((target) => idOf(SOURCES[name], { target })),
        ids,
        name,
      );
  });

  if (!RELEASED) return void it('are not run on its ledgers without WAVEGATE_RELEASED');

  it('keep their recorded pods, and plan says how to roll those that cannot serve', async () => {
    const cwd = tempFolder(filesOf());
    const released = (args) => run(process.execPath, [RELEASED, ...args], { cwd });
    assert.equal((await released(['init'])).code, 0);
    const [before, after] = [
      await released(['render', '-o', 'json']),
      await wavegate(['render', '-o', 'json'], { cwd }),
    ];
    assert.deepEqual(Object.fromEntries(workersIn(after)), Object.fromEntries(workersIn(before)));

    const plan = async () => {
      const { code, stdout, stderr } = await wavegate(['plan', '-o', 'json'], { cwd });
      assert.equal(code, 0, stderr);
      const told = [...stderr.matchAll(/(\w+)\.yaml.*may never serve .*set spec.restart.id/g)].map(([, name]) => name);
      return { told, stderr, verdicts: [...new Set(stdout.match(/(?<="verdict": ?")\w+/g))] };
    };
    const { told, verdicts, stderr } = await plan();
    assert.deepEqual([told.sort(), verdicts], [Object.keys(MISREAD).sort(), ['unchanged']]);
    assert.match(stderr, /warning: hidden.yaml.*where launch flags can be added/);

    writeFiles(cwd, filesOf({ restart: { id: '1' } }));
    const rolled = await plan();
    assert.deepEqual([rolled.told, rolled.verdicts], [[], ['rollout']]);
  });
});
