import assert from 'node:assert/strict';
import { formatDiagnostic } from '../../../../generators/base/diagnostics.js';
import { tempFolder, writeFiles } from '../../../support/cli.js';
import { dgd, load, object, recordedFolder, render, steps } from '../../../support/folder.js';

const OPTIONS = 'argocd.argoproj.io/sync-options';
const SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

const beside = (text, graph = dgd()) => ({ 'graph.yaml': graph, 'other.yaml': text });
const renderBeside = (text, syncer = 'argocd') => render(tempFolder(beside(text)), { syncer });
const ofKind = (objects, kind) => objects.filter((each) => each.kind === kind);

describe("a generation's copy of a ConfigMap", () => {
  const reading = (fields) =>
    beside(object('ConfigMap', 'cfg', fields), dgd({ main: { envFrom: [{ configMapRef: { name: 'cfg' } }] } }));
  const copiesIn = (folder) =>
    render(folder, { syncer: 'flux' }).filter(({ metadata }) => /^chat-cfg-/.test(metadata.name));
  const sealed = (value, key) =>
    reading({ data: { A: `ENC[${value}]` }, sops: { mac: 'ENC[m]', age: [{ enc: key }] } });
  const keysIn = (folder) =>
    copiesIn(folder)
      .map(({ data, sops }) => `${data.A} ${sops?.age[0].enc}`)
      .sort();

  it('keeps the SOPS block that opens its own data, through a rollout', () => {
    const folder = writeFiles(recordedFolder(sealed('a', 'one')), sealed('b', 'two'));
    steps(folder).next();
    assert.deepEqual(keysIn(folder), ['ENC[a] one', 'ENC[b] two']);
  });

  it('follows new recipients, and gains a block that it was recorded without, under the same name', () => {
    const folder = recordedFolder(reading({ data: { A: 'ENC[a]' } }));
    const { name } = copiesIn(folder)[0].metadata;
    for (const key of ['one', 'two']) assert.deepEqual(keysIn(writeFiles(folder, sealed('a', key))), [`ENC[a] ${key}`]);
    assert.equal(copiesIn(folder)[0].metadata.name, name);
    assert.deepEqual([...steps(folder)], []);
  });

  it('keeps the marks that apply it or fill it in, and none that would outlive it', () => {
    const kept = { [SUBSTITUTE]: 'enabled', 'service.beta.openshift.io/inject-cabundle': 'true' };
    const annotations = {
      ...kept,
      [OPTIONS]: 'Prune=false, ServerSideApply=true',
      'argocd.argoproj.io/hook': 'PreSync',
    };
    const [{ metadata }] = copiesIn(tempFolder(reading({ annotations, data: { A: 'a' } })));
    assert.deepEqual(metadata.annotations, { ...kept, [OPTIONS]: 'ServerSideApply=true' });
  });
});

describe('an object beside a graph', () => {
  it('is applied server-side if its last-applied annotation would not fit', () => {
    const optionsOf = (text, annotations?) =>
      renderBeside(object('Secret', 's', { annotations, stringData: { text } })).find(({ kind }) => kind === 'Secret')
        .metadata.annotations[OPTIONS];
    assert.equal(optionsOf('a'.repeat(200_000)), 'Delete=false');
    assert.equal(optionsOf('a'.repeat(300_000)), 'ServerSideApply=true,Delete=false');
    assert.equal(optionsOf('<'.repeat(50_000)), 'ServerSideApply=true,Delete=false');
    assert.equal(optionsOf('a'.repeat(300_000), { [OPTIONS]: 'Replace=true' }), 'Replace=true,Delete=false');
  });

  it('may be a hook with only a generateName, which still runs at every sync', () => {
    const job = (annotations, spec = 1) =>
      `apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: warm-, annotations: {${annotations}}}\nspec: {parallelism: ${spec}}\n---\n`;
    const hook = 'argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded';
    const jobs = ofKind(renderBeside(job(hook) + job(hook, 2)), 'Job');
    assert.equal(jobs.length, 2);
    assert.match(jobs[0].metadata.name, /^warm-[0-9a-f]{8}$/);
    assert.equal(
      jobs[0].metadata.annotations['argocd.argoproj.io/hook-delete-policy'],
      'HookSucceeded,BeforeHookCreation',
    );
    assert.throws(() => renderBeside(job('')), /metadata.name: missing/);
  });
});

describe('a placeholder', () => {
  const warningsOf = (files) =>
    load(tempFolder(files))
      .warnings.map(formatDiagnostic)
      .filter((text) => text.includes('as text'));

  it('gets a warning wherever no shell reads it', () => {
    const pod = { volumes: [{ name: 'v', csi: { driver: 'd', volumeAttributes: { bucketName: '${BUCKET:=b}' } } }] };
    const files = beside(object('ConfigMap', 'c', { data: { URL: 'http://${HOST}' } }), dgd({ tag: '${TAG}', pod }));
    const [graph, other, ...rest] = warningsOf(files);
    assert.match(
      graph!,
      /^graph.yaml:\d+: spec.components\[1\].*image: \$\{TAG\}, \$\{BUCKET\} would reach the cluster/,
    );
    assert.match(other!, /^other.yaml:\d+: data.URL: \$\{HOST\}/);
    assert.deepEqual(rest, []);
  });

  it('gets none in a command, a script, or an object that asks for substitution', () => {
    const script = object('ConfigMap', 'a', { data: { run: 'set -e\necho ${A}\n' } });
    const open = object('ConfigMap', 'b', { annotations: { [SUBSTITUTE]: 'enabled' }, data: { A: '${A}' } });
    const graph = dgd({ main: { command: ['sh', '-c'], args: ['echo ${MODEL}'] } });
    assert.deepEqual(warningsOf(beside(`${script}---\n${open}`, graph)), []);
  });

  it("leaves a Secret open to Flux's substitution, unless it is in a script", () => {
    const markOf = (T) =>
      ofKind(renderBeside(object('Secret', 's', { stringData: { T } }), 'flux'), 'Secret')[0].metadata.annotations[
        SUBSTITUTE
      ];
    assert.deepEqual(['${HF_TOKEN}', 'set -e\necho ${A}', 'plain'].map(markOf), [undefined, 'disabled', 'disabled']);
  });
});
