import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { formatDiagnostic } from '../../../../generators/base/diagnostics.js';
import { ledgerWarnings } from '../../../../generators/project/project.js';
import { tempFolder, writeFiles } from '../../../support/cli.js';
import {
  dgd,
  finish,
  load,
  namesOf,
  object,
  recordedFolder,
  render,
  steps,
  waveOf,
  workersIn,
} from '../../../support/folder.js';

const optionsOf = ({ metadata }) => metadata.annotations['argocd.argoproj.io/sync-options'];
const find = (objects, kind, name) => objects.find((found) => found.kind === kind && found.metadata.name === name);
const templatesOf = (folder) => JSON.stringify(workersIn(render(folder)).map(({ spec }) => spec.template));
const claim = object('PersistentVolumeClaim', 'models', { spec: { resources: { requests: { storage: '1Gi' } } } });
const mountsClaim = { pod: { volumes: [{ name: 'models', persistentVolumeClaim: { claimName: 'models' } }] } };

describe('rendering', () => {
  it('puts only what is healthy at once before wave 0, and prints in wave order', () => {
    const others = [
      claim,
      object('Service', 'public', { spec: { type: 'LoadBalancer' } }),
      object('Service', 'inner', { spec: {} }),
      object('Secret', 'token'),
      object('Namespace', 'default'),
      object('Widget', 'unknown', { apiVersion: 'example.com/v1' }),
      object('Job', 'early', { apiVersion: 'batch/v1', annotations: { 'argocd.argoproj.io/sync-wave': '-5' } }),
    ];
    const objects = render(tempFolder({ 'graph.yaml': dgd(), 'others.yaml': others.join('---\n') }));
    const waves = Object.fromEntries(objects.map((found) => [found.metadata.name, waveOf(found)]));
    const { models, public: balanced, inner, token, unknown, early } = waves;
    assert.deepEqual([models, balanced, inner, token, unknown, early], [0, 0, -5, -5, 0, -5]);
    assert.deepEqual([waves.default, waves['chat-wavegate'], waves['chat-frontend']], [-40, -40, 0]);
    assert.deepEqual(
      objects.map(waveOf),
      objects.map(waveOf).sort((left, right) => left - right),
    );
    assert.equal(find(objects, 'Namespace', 'default').metadata.namespace, undefined);
    assert.equal(find(objects, 'Widget', 'unknown').metadata.namespace, 'default');
  });

  for (const [what, annotations, message] of [
    ['a positive wave', { 'argocd.argoproj.io/sync-wave': '1' }, /positive wave/],
    ['a positive Helm weight', { 'helm.sh/hook-weight': '5' }, /positive wave/],
    ['a wave that is no number', { 'argocd.argoproj.io/sync-wave': 'last' }, /not a wave/],
    ['a PostSync hook', { 'argocd.argoproj.io/hook': 'PreSync, PostSync' }, /PostSync hook/],
    ["Helm's form of one", { 'helm.sh/hook': 'post-upgrade' }, /PostSync hook/],
    ['a Sync hook in the last wave', { 'argocd.argoproj.io/hook': 'Sync' }, /Sync hook in wave 0/],
    ['PruneLast', { 'argocd.argoproj.io/sync-options': 'Validate=false,PruneLast=true' }, /PruneLast/],
  ] as const) {
    it(`refuses ${what} beside a graph, with the line`, () => {
      const folder = tempFolder({
        'graph.yaml': dgd(),
        'job.yaml': object('Job', 'smoke', { apiVersion: 'batch/v1', annotations }),
      });
      assert.throws(
        () => load(folder),
        (error: Error) => message.test(error.message) && error.message.startsWith('job.yaml:6: metadata.annotations'),
      );
    });
  }

  it('guards workers against pruning, and follows onDelete, in the words of each syncer', () => {
    const marks = (onDelete, syncer) => {
      const objects = render(tempFolder({ 'graph.yaml': dgd(), 'wavegate.yaml': `onDelete: ${onDelete}` }), { syncer });
      return [workersIn(objects)[0], find(objects, 'Deployment', 'chat-frontend')].map((found) =>
        syncer === 'flux' ? found.metadata.annotations['kustomize.toolkit.fluxcd.io/prune'] : optionsOf(found),
      );
    };
    assert.deepEqual(marks('retain', 'argocd'), ['Prune=false,Delete=false', 'Delete=false']);
    assert.deepEqual(marks('delete', 'argocd'), ['Prune=false', undefined]);
    assert.deepEqual(marks('retain', 'flux'), ['disabled', undefined]);
    assert.deepEqual(marks('delete', 'flux'), [undefined, undefined]);
  });

  it('leaves a new generation out until it is recorded, and names it in the anchor', () => {
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    const before = templatesOf(folder);
    writeFiles(folder, { 'graph.yaml': dgd({ tag: '1.4.0', replicas: 5 }) });
    const objects = render(folder);
    assert.equal(templatesOf(folder), before);
    assert.deepEqual(
      workersIn(objects).map(({ spec }) => spec.replicas),
      [2],
    );
    const { generation, recorded } = find(objects, 'ConfigMap', 'chat-wavegate').data;
    assert.notEqual(generation, recorded);
    assert.match(formatDiagnostic(ledgerWarnings(load(folder))[0]), new RegExp(`generation ${generation} .* left out`));
  });

  it('warns of a graph that is not recorded, and renders it at full replicas', () => {
    const folder = tempFolder({ 'graph.yaml': dgd() });
    assert.match(formatDiagnostic(ledgerWarnings(load(folder))[0]), /not recorded.*wavegate init/);
    assert.deepEqual(
      workersIn(render(folder)).map(({ spec }) => spec.replicas),
      [2],
    );
  });

  it('changes no pod template by recording, rescaling, new budgets or a frontend edit', () => {
    const before = workersIn(render(tempFolder({ 'graph.yaml': dgd() })))[0].spec.template;
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    const annotations = { 'nvidia.com/deployment-rolling-update-max-surge': '3' };
    writeFiles(folder, { 'graph.yaml': dgd({ replicas: 6, frontendTag: '1.4.0', annotations }) });
    for (const _step of steps(folder)) assert.equal(templatesOf(folder), JSON.stringify([before]));
    assert.equal(workersIn(render(folder))[0].spec.replicas, 6);
  });

  it('moves all that is about to be pruned into wave 0, and lifts the guard a commit before it drops', () => {
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    const [old] = namesOf(workersIn(render(folder)));
    let previous = render(folder);
    writeFiles(folder, { 'graph.yaml': dgd({ tag: '1.4.0' }) });
    const dropped: string[] = [];
    for (const _step of steps(folder)) {
      const current = render(folder);
      for (const gone of previous.filter((found) => !namesOf(current).includes(namesOf([found])[0]))) {
        assert.deepEqual([waveOf(gone), optionsOf(gone), gone.spec.replicas ?? 0], [0, 'Delete=false', 0]);
        dropped.push(...namesOf([gone]));
      }
      previous = current;
    }
    assert.deepEqual(dropped.sort(), [old, old.replace('Deployment', 'Service')]);
  });

  it('keeps a claim that left the source, at its latest size, while a generation mounts it', () => {
    const folder = recordedFolder({ 'graph.yaml': dgd(mountsClaim), 'claim.yaml': claim });
    writeFiles(folder, { 'claim.yaml': claim.replace('1Gi', '2Gi') });
    assert.deepEqual(
      finish(folder).map(({ ledger }) => ledger!.state.sequence),
      [1],
    );
    rmSync(join(folder, 'claim.yaml'));
    writeFiles(folder, { 'graph.yaml': dgd({ tag: '1.4.0' }) });
    for (const _step of steps(folder)) {
      const objects = render(folder);
      const isMounted = JSON.stringify(workersIn(objects)).includes('claimName');
      assert.equal(
        find(objects, 'PersistentVolumeClaim', 'models')?.spec.resources.requests.storage,
        isMounted ? '2Gi' : undefined,
      );
    }
  });

  it("never writes a Secret's values to the ledger", () => {
    const secret = object('Secret', 'token', { stringData: { token: 'hunter2' } });
    const pod = { volumes: [{ name: 'token', secret: { secretName: 'token' } }] };
    const folder = recordedFolder({
      'graph.yaml': dgd({ pod, main: { envFrom: [{ secretRef: { name: 'token' } }] } }),
      'secret.yaml': secret,
    });
    const ledger = join(folder, '.wavegate/default.chat');
    assert.doesNotMatch(
      readdirSync(ledger)
        .map((file) => readFileSync(join(ledger, file), 'utf8'))
        .join(),
      /hunter2/,
    );
  });

  it("keeps a removed graph's latest frontend until its workers are gone, and then nothing", () => {
    const folder = recordedFolder({ 'graph.yaml': dgd(), 'other.yaml': dgd({ name: 'other' }) });
    writeFiles(folder, { 'graph.yaml': dgd({ frontendTag: '1.4.0' }) });
    finish(folder);
    rmSync(join(folder, 'graph.yaml'));
    for (const { ledger } of steps(folder)) {
      const image = find(render(folder), 'Deployment', 'chat-frontend')?.spec.template.spec.containers[0].image;
      assert.equal(image, ledger && 'r.example.com/frontend:1.4.0');
    }
    assert.doesNotMatch(namesOf(render(folder)).join(), /chat/);
  });

  it("leaves the anchor of a folder's last graph, until the folder holds something else", () => {
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    rmSync(join(folder, 'graph.yaml'));
    finish(folder);
    assert.deepEqual(namesOf(render(folder)), ['ConfigMap/chat-wavegate']);
    writeFiles(folder, { 'other.yaml': dgd({ name: 'other' }) });
    finish(folder);
    assert.deepEqual(
      load(folder).graphs.map(({ name }) => name),
      ['other'],
    );
  });

  it('keeps a Namespace that left the source with its graph', () => {
    const folder = recordedFolder({ 'graph.yaml': `${dgd()}---\n${object('Namespace', 'default')}` });
    rmSync(join(folder, 'graph.yaml'));
    assert.ok(find(render(folder), 'Namespace', 'default'));
    for (const _step of steps(folder)) assert.ok(find(render(folder), 'Namespace', 'default'));
    assert.deepEqual(namesOf(render(folder)).sort(), ['ConfigMap/chat-wavegate', 'Namespace/default']);
  });

  it("refuses a user's object that would replace one of ours, but takes their service account", () => {
    const account = object('ServiceAccount', 'chat-k8s-service-discovery', { automountServiceAccountToken: true });
    const objects = render(tempFolder({ 'graph.yaml': dgd(), 'mine.yaml': account }));
    assert.deepEqual(
      objects.filter(({ kind }) => kind === 'ServiceAccount').map((found) => found.automountServiceAccountToken),
      [true],
    );
    const clash = tempFolder({ 'graph.yaml': dgd(), 'mine.yaml': object('Service', 'chat-frontend') });
    assert.throws(() => render(clash), /graph default\/chat and mine.yaml both define Service chat-frontend/);
    assert.throws(
      () => load(tempFolder({ 'graph.yaml': dgd(), 'a.yaml': claim, 'b.yaml': claim })),
      /b.yaml:4: .* also defined in a.yaml/,
    );
  });

  it('emits the DGD alone on the operator target, and never moves a recorded graph there', () => {
    const objects = render(tempFolder({ 'graph.yaml': dgd(), 'wavegate.yaml': 'target: operator' }));
    assert.deepEqual(namesOf(objects), ['ConfigMap/chat-wavegate', 'DynamoGraphDeployment/chat']);
    assert.equal(objects[1].metadata.annotations['wavegate.dev/generation'], objects[0].data.generation);
    const folder = writeFiles(recordedFolder({ 'graph.yaml': dgd() }), { 'wavegate.yaml': 'target: operator' });
    assert.throws(() => load(folder), /recorded on target native/);
  });
});
