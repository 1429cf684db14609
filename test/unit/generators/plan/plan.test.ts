import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { fieldChanges } from '../../../../generators/plan/changes.js';
import { planGraph, statesAtStep } from '../../../../generators/plan/plan-graph.js';
import { renderProject } from '../../../../generators/render/render-project.js';
import { changeText } from '../../../../plugin/reports/change-text.js';
import { planText } from '../../../../plugin/reports/plan-text.js';
import { tempFolder, writeFiles } from '../../../support/cli.js';
import { dgd, load, recordedFolder, render, steps } from '../../../support/folder.js';
import { alpha, service } from '../../../support/graphs.js';

function planOf(folder) {
  const project = load(folder);
  return planGraph(project, project.graphs[0]);
}
const changedTo = (options) => writeFiles(recordedFolder({ 'graph.yaml': dgd() }), { 'graph.yaml': dgd(options) });

describe('a plan', () => {
  it('gives a verdict for each kind of change', () => {
    const removed = recordedFolder({ 'graph.yaml': dgd() });
    rmSync(join(removed, 'graph.yaml'));
    const folders = [
      tempFolder({ 'graph.yaml': dgd() }),
      changedTo({ frontendTag: '1.4.0' }),
      changedTo({ replicas: 3 }),
      changedTo({ tag: '1.4.0' }),
      removed,
    ];
    assert.deepEqual(
      folders.map((folder) => planOf(folder).verdict),
      ['install', 'unchanged', 'rescale', 'rollout', 'held'],
    );
  });

  it('names the field, and draws the steps with their cost', () => {
    const text = planText(planOf(changedTo({ tag: '1.4.0' })));
    assert.match(text, /workers.worker.main.image: "r.example.com\/vllm:1.3.0" → "r.example.com\/vllm:1.4.0"/);
    assert.deepEqual(text.match(/\d\+\d +[░█]+/g)!.slice(0, 5), [
      '2+0  ░░',
      '2+1  ░░█',
      '1+1  ░█',
      '1+2  ░██',
      '0+2  ██',
    ]);
    assert.match(
      text,
      /Lowest serving capacity: worker 2 of 2\n {2}Peak GPUs: 3\n {2}Rounds of pod start-up: 2\n {2}Soak: 30 s ready$/,
    );
  });

  it('says what means downtime, and when a frontend changes with the workers', () => {
    const notes = (options) => planOf(changedTo({ tag: '1.4.0', ...options })).notes.join();
    assert.equal(notes({}), '');
    assert.match(
      notes({ annotations: { 'nvidia.com/deployment-strategy': 'Recreate' } }),
      /Recreate, which means downtime/,
    );
    assert.match(
      notes({ annotations: { 'nvidia.com/deployment-rolling-update-max-unavailable': '100%' } }),
      /floor of 0, which means downtime/,
    );
    assert.match(notes({ frontendTag: '1.4.0' }), /frontend changes too.*both generations/);
  });

  it('says that scaling to zero means downtime, and that a renamed role starts whole', () => {
    assert.match(planOf(changedTo({ replicas: 0 })).notes.join(), /worker is scaled to zero, which means downtime/);
    const renamed = writeFiles(changedTo({}), { 'graph.yaml': dgd().replace('name: worker', 'name: engine') });
    assert.match(planOf(renamed).notes.join(), /engine is a new role/);
  });

  it('comes with a warning for an edit to a claim that the API server would refuse', () => {
    const claim = { name: 'models', create: true, size: '10Gi', storageClass: 'a', volumeAccessMode: 'ReadWriteMany' };
    const files = (edit) => ({
      'graph.json': JSON.stringify(alpha({ W: service('worker') }, { pvcs: [{ ...claim, ...edit }] })),
    });
    const warningsFor = (edit) =>
      load(writeFiles(recordedFolder(files({})), files(edit)))
        .warnings.map(({ message }) => message)
        .join();
    assert.match(warningsFor({ size: '9Gi' }), /models cannot shrink/);
    assert.match(warningsFor({ storageClass: 'b' }), /cannot change its storage class/);
    assert.match(warningsFor({ volumeAccessMode: 'ReadWriteOnce' }), /cannot change its access mode/);
    assert.equal(warningsFor({ size: '1Ti' }), '');
  });

  it('projects the very manifests that each step then renders', () => {
    const folder = changedTo({ tag: '1.4.0' });
    const project = load(folder);
    let step = 0;
    const changes = steps(folder);
    while (!changes.next().done) {
      const states = statesAtStep(project, ++step);
      assert.deepEqual(
        JSON.parse(JSON.stringify(renderProject(project, { stateOf: (graph) => states.get(graph) }))),
        JSON.parse(JSON.stringify(render(folder))),
      );
    }
    assert.throws(() => statesAtStep(project, step + 1), new RegExp(`the plan has ${step} steps`));
  });

  it('compares named lists by name, and notices a change of order', () => {
    const [a, b] = [{ name: 'a', size: 1 }, { name: 'b' }];
    assert.deepEqual(fieldChanges({ list: [a] }, { list: [b, { ...a, size: 2 }] }), [
      { field: 'list.a.size', before: 1, after: 2 },
      { field: 'list.b', before: undefined, after: b },
    ]);
    assert.deepEqual(fieldChanges({ list: [a, b] }, { list: [b, a] }), [
      { field: 'list (order)', before: ['a', 'b'], after: ['b', 'a'] },
    ]);
  });

  it('shows a long value from where it differs', () => {
    const text = changeText({ field: 'script', before: `${'x'.repeat(500)}old`, after: `${'x'.repeat(500)}new` });
    assert.match(text, /^script: …x{30}old" → …x{30}new"$/);
  });
});
