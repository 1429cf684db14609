import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { formatDiagnostic } from '../../../generators/base/diagnostics.js';
import { renderProject } from '../../../generators/render/render-project.js';
import { loadProject } from '../../../plugin/folder/load-project.js';
import { listElements } from '../../../plugin/generator/elements.js';
import { isolatedEnv, tempFolder, wavegate, writeFiles } from '../../support/cli.js';
import { namesOf, workersIn } from '../../support/folder.js';
import { record } from '../../support/pull-request.js';
import { configMap, EXAMPLE, LAX, replacing, SCHEMA, TEMPLATE } from './charts.js';

const SETTINGS = 'staging/wavegate.yaml';
const VALUES = 'staging/values.yaml';
const EXTRA = 'chart/templates/extra.yaml';

const loadIn = (top) => loadProject('staging', { cwd: top, root: top });
const load = (files = {}) => loadIn(tempFolder({ ...LAX, ...files }));
const render = (files?, options?): any[] => renderProject(load(files), options);
const warningsOf = (files) => load(files).warnings.map(formatDiagnostic).join('\n');
const podsOf = (files?) => render(files).flatMap(({ spec }) => spec?.template ?? []);

describe('a Helm chart', () => {
  it('gives each environment its own graph, in the generator too', async () => {
    const elements = await listElements(tempFolder(EXAMPLE), '.');
    assert.deepEqual(
      elements.map(({ path, graphs }) => `${path}: ${graphs[0]!.namespace}/${graphs[0]!.name}`),
      ['production: production/chat', 'staging: staging/chat'],
    );
    assert.notEqual(elements[0]!.generation, elements[1]!.generation);
  });

  it("renders in Argo CD's plugin, with the last values on top, beside the folder's other files", async () => {
    const top = tempFolder({
      ...EXAMPLE,
      ...replacing(SETTINGS, '[values.yaml]', `[values.yaml, '../a, "b".yaml']`),
      'a, "b".yaml': 'worker: {replicas: 7}',
      'staging/extra.yaml': configMap('a: b'),
    });
    const env = { ARGOCD_APP_SOURCE_PATH: 'staging', ARGOCD_APP_NAMESPACE: 'staging', HELM_NAMESPACE: 'other' };
    const { stdout, stderr } = await wavegate(['render', '--argocd-plugin', '-o', 'json'], {
      cwd: join(top, 'staging'),
      env,
    });
    const { items } = JSON.parse(stdout || assert.fail(stderr));
    const [{ metadata, spec }] = workersIn(items);
    assert.deepEqual(
      [metadata.namespace, spec.replicas, spec.template.spec.containers[0].image],
      ['staging', 7, 'nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.4.0'],
    );
    assert.ok(namesOf(items).includes('ConfigMap/extra'));
  });

  it('renders the same from a packaged chart', () => {
    const top = tempFolder({ ...EXAMPLE, ...replacing(SETTINGS, '../chart', '../dynamo-graph-0.1.0.tgz') });
    execFileSync('helm', ['package', 'chart'], { cwd: top, env: isolatedEnv() });
    assert.deepEqual(renderProject(loadIn(top)), render());
    assert.deepEqual(loadIn(top).warnings, []);
  });

  it('has its CRDs and no tests, and for Flux no hook of a deletion', () => {
    const hook = (name) => `apiVersion: v1\nkind: Pod\nmetadata: {name: ${name}, annotations: {helm.sh/hook: ${name}}}`;
    const project = load({
      'chart/crds/a.yaml': 'apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}',
      [EXTRA]: `${hook('test')}\n---\n${hook('pre-delete')}`,
    });
    const [argocd, flux] = (['argocd', 'flux'] as const).map((syncer) =>
      namesOf(renderProject(project, { syncer })).filter((name) => /^(Pod|Custom)/.test(name)),
    );
    assert.deepEqual(argocd, ['CustomResourceDefinition/a', 'Pod/pre-delete']);
    assert.deepEqual(flux, ['CustomResourceDefinition/a']);
  });

  it('restarts nothing for its version, even through a checksum, which still follows the data', () => {
    const labels =
      '  labels:\n    helm.sh/chart: c-{{ .Chart.Version }}\n    app.kubernetes.io/version: {{ .Chart.AppVersion }}\n';
    const checksum = 'checksum/secret: {{ include (print .Template.BasePath "/extra.yaml") . | sha256sum }}';
    const at = (version, token) => ({
      'chart/Chart.yaml': `apiVersion: v2\nname: c\nversion: ${version}\nappVersion: v${version}`,
      [EXTRA]: `{{- if true }}\napiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n${labels}stringData: {chart: ${token}}\n{{- end }}\n`,
      ...replacing(TEMPLATE, / {2}labels:[^]*(?= {2}components:)/, `${labels}  annotations:\n    ${checksum}\n`),
    });
    const first = podsOf(at('0.1.0', 'a'));
    assert.deepEqual(podsOf(at('0.2.0', 'a')), first);
    assert.notDeepEqual(podsOf(at('0.1.0', 'b')), first);
  });

  it('keeps a version label that a Service selects by', () => {
    const service =
      'apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec: {selector: {helm.sh/chart: dynamo-graph-0.1.0}}';
    assert.equal(podsOf({ [EXTRA]: service })[0].metadata.labels['helm.sh/chart'], 'dynamo-graph-0.1.0');
  });

  const REFUSED: [string, object, RegExp][] = [
    [
      'a random value',
      { [EXTRA]: configMap('key: a{{ randAlphaNum 20 }}') },
      /^chart\/templates\/extra.yaml: renders differently each time, first at "key", so/,
    ],
    ['the time', { [EXTRA]: configMap('at: a{{ now | unixEpoch }}') }, /extra.yaml: renders differently/],
    ['the date', { [EXTRA]: configMap('at: a{{ date "20060102" nil }}') }, /extra.yaml: renders differently/],
    [
      'a required value',
      { [EXTRA]: configMap('a: {{ required "set a" .Values.a }}') },
      /^chart\/templates\/extra.yaml:5: helm template failed: .*set a$/,
    ],
    [
      'a missing mapping',
      { [EXTRA]: configMap('a: {{ .Values.a.b }}') },
      /^chart\/templates\/extra.yaml:5: .*nil pointer/,
    ],
    ['a template that gives no YAML', { [EXTRA]: 'a: b\n c: d' }, /^chart\/templates\/extra.yaml: .*YAML parse error/],
    [
      'a fault in the graph',
      { [VALUES]: 'worker: {replicas: -1}' },
      /^chart\/templates\/graph.yaml \(as rendered\):20: spec.components\[1\].replicas/,
    ],
    [
      'a key that the schema lacks',
      { ...EXAMPLE, [VALUES]: 'worker: {replica: 2}' },
      /^chart: .*'replica' not allowed/,
    ],
    ['broken values', { [VALUES]: 'model: a\nmodel: b' }, /^staging\/values.yaml:2: /],
    ['a pasted space', { [VALUES]: 'worker:\n\u00a0\u00a0replicas: 2' }, /^staging\/values.yaml:2: a no-break space/],
    ['emptied values', { [VALUES]: '# nothing\n' }, /^staging\/values.yaml: is empty/],
    [
      'missing values',
      replacing(SETTINGS, 'values.yaml', 'other.yaml'),
      /^staging\/wavegate.yaml:5: helm.values\[0\]: no such file/,
    ],
    [
      'a remote chart',
      replacing(SETTINGS, '../chart', 'oci://example.com/chart'),
      /^staging\/wavegate.yaml:4: helm.chart: is remote/,
    ],
    [
      'remote values',
      replacing(SETTINGS, 'values.yaml', '"https://example.com/v.yaml"'),
      /helm.values\[0\]: is remote/,
    ],
    ['a folder that is no chart', replacing(SETTINGS, '../chart', '../production'), /helm.chart: not a chart/],
    ['a release that reads as a flag', replacing(SETTINGS, 'chat', '--debug'), /helm.release: not a release name/],
    ['a chart outside the root', replacing(SETTINGS, '../chart', '../..'), /leads outside the root/],
    [
      'an archive that is none',
      { ...replacing(SETTINGS, '../chart', 'c.tgz'), 'staging/c.tgz': 'version 1' },
      /^staging\/c.tgz: cannot be unpacked/,
    ],
    [
      'a dependency that is not vendored',
      replacing('chart/Chart.yaml', /$/, 'dependencies: [{name: common, version: 1.0.0}]'),
      /missing in charts\/ directory: common. Commit/,
    ],
  ];
  for (const [what, files, message] of REFUSED) {
    it(`is refused for ${what}`, () => assert.throws(() => load(files), { message }));
  }

  it('is refused for a symlink that leaves the root', () => {
    const top = tempFolder(EXAMPLE);
    symlinkSync(join(tempFolder({ key: 'private' }), 'key'), join(top, 'chart/key'));
    assert.throws(() => loadIn(top), { message: /^chart\/key: leads outside the root/ });
  });

  it('says that Helm is missing, and prints nothing', async () => {
    const { code, stdout, stderr } = await wavegate(['render', 'staging'], {
      cwd: tempFolder(EXAMPLE),
      env: { PATH: '' },
    });
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, /helm program is not on PATH/);
  });

  it("fetches nothing for its schema's references, packaged or not", async () => {
    let requests = 0;
    const server = createServer((_request, response) => response.end(`{"title": "${++requests}"}`));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(server.address() as any).port}/schema.json`;
    try {
      const top = tempFolder({ ...EXAMPLE, ...replacing('production/wavegate.yaml', '../chart', '../c.tgz') });
      for (const [folder, keyword] of [
        ['staging', '$ref'],
        ['staging', '\\u0024ref'],
        ['production', '$schema'],
      ]) {
        writeFiles(top, { [SCHEMA]: `{"${keyword}": "${url}"}` });
        execFileSync('tar', ['-czf', 'c.tgz', 'chart'], { cwd: top });
        const { code, stderr } = await wavegate(['hash', folder], { cwd: top });
        assert.deepEqual([code, requests], [0, 0], stderr);
        assert.match(stderr, /the values are not checked/);
      }
    } finally {
      server.close();
    }
  });

  it('warns of values that the settings do not list', () => {
    assert.match(warningsOf(replacing(SETTINGS, '[values.yaml]', '[]')), /helm.values: does not list values.yaml/);
  });

  it('stops running workers only if the values say 0', () => {
    const counted = replacing(TEMPLATE, '.Values.worker.replicas', '.Values.pool.replicas | int')[TEMPLATE]!;
    const template = `${counted.replace('    - name: worker', '{{- if .Values.pool.on }}\n$&')}{{- end }}\n`;
    const top = tempFolder({ ...LAX, [TEMPLATE]: template, [VALUES]: 'pool: {"on": true, replicas: 2}' });
    record(top, 'staging');
    for (const slip of [
      'pool: {"on": true, replcas: 2}',
      'pool: {replicas: 2}',
      'pool: {"on": true, replcas: 2}\nexporter: {replicaCount: 0}',
      'pool: {"on": true, replcas: 2, minReplicas: 0}',
    ]) {
      assert.throws(
        () => loadIn(writeFiles(top, { [VALUES]: slip })),
        /would stop every worker of graph staging\/chat/,
      );
    }
    const { graphs } = loadIn(writeFiles(top, { [VALUES]: 'pool: {"on": true, replicas: 0}' }));
    assert.equal(graphs[0]!.source!.roles.worker!.replicas, 0);
  });

  for (const [count, values] of [
    ['(index .Values.pools 0).replicaCount', 'pools: [{name: a, replicaCount: N}]'],
    ['.Values.replicas.decode', 'replicas: {decode: "N"}'],
  ]) {
    it(`takes a zero in ${values} as meant`, () => {
      const top = tempFolder({
        ...LAX,
        ...replacing(TEMPLATE, '.Values.worker.replicas', `${count} | int`),
        [VALUES]: values!.replace('N', '2'),
      });
      record(top, 'staging');
      const { graphs } = loadIn(writeFiles(top, { [VALUES]: values!.replace('N', '0') }));
      assert.equal(graphs[0]!.source!.roles.worker!.replicas, 0);
    });
  }
});
