import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../generators/base/digest.js';
import { renderProject } from '../../generators/render/render-project.js';
import { loadProject } from '../../plugin/folder/load-project.js';
import { describeWithUpstream, PROJECT, UPSTREAM } from '../support/cli.js';
import { startControlPlane } from '../support/control-plane.js';
import { alpha, compile, render, service } from '../support/graphs.js';
import { NEW_RENDERINGS } from '../support/misread-graphs.js';
import { parseAll } from '../support/yaml.js';

const MALFORMED = 'recipes/qwen3.6-35b/deploy/dynamo-fd-ec.yaml';
const WITHOUT_GRAPH = 'examples/deployments/dgdr/generated-dgd-override.yaml';
const CRDS = [
  'nvidia.com_dynamographdeployments',
  'nvidia.com_dynamocomponentdeployments',
  'leaderworkerset.x-k8s.io_leaderworkersets',
  'grove.io_podcliquesets',
];
const WITHOUT_CRD = ['ComputeDomain', 'DynamoModel', 'DynamoGraphDeploymentRequest', 'InferencePool'];

/** The goldens are YAML 1.2, in which `n` is text. */
const read = (path): any[] => parseAll(readFileSync(join(UPSTREAM, path), 'utf8'));
const renderFile = (file, target): any[] => renderProject(loadProject(file, { cwd: join(UPSTREAM, 'dgd'), target }));

/** Where `actual` departs from a golden, which is a matcher (dynamo 6.4). Named list items are paired by name. */
function differences(golden, actual, path = '') {
  if (golden?.$ignore || golden === '$ignore') return [];
  if (golden === '$notexists') return actual === undefined ? [] : [path];
  if (typeof golden === 'string' && /^\$(glob|pattern):/.test(golden)) {
    const pattern = golden.startsWith('$glob:') ? golden.slice(6).replaceAll('*', '.*') : golden.slice(9);
    return new RegExp(`^${pattern}$`).test(actual) ? [] : [path];
  }
  if (typeof golden !== 'object' || typeof actual !== 'object') return golden === actual ? [] : [path];
  if (Array.isArray(golden) && golden.every((item) => item.name)) {
    const byName = (items) => Object.fromEntries(items.map((item) => [item.name, item]));
    const commonOrder = (items, others) =>
      items
        .map(({ name }) => name)
        .filter((name) => name in byName(others))
        .join();
    const order = commonOrder(golden, actual) === commonOrder(actual, golden) ? [] : [`${path} order`];
    return [...order, ...differences(byName(golden), byName(actual), path)];
  }
  const keys = new Set([...Object.keys(golden), ...(golden.$strict === false ? [] : Object.keys(actual))]);
  keys.delete('$strict');
  return [...keys].flatMap((key) => differences(golden[key], actual[key], `${path}.${key}`));
}

/** Every way in which our objects depart from the operator's on purpose. */
const DELIBERATE = {
  'the deadline outlasts a model load': /^Deployment.spec.progressDeadlineSeconds$/,
  'no LWS webhook runs here to fill in its default': /^LeaderWorkerSet.spec.rolloutStrategy$/,
  'multinode vLLM uses mp even with no origin version': /^LeaderWorkerSet.*VLLM_NIXL_SIDE_CHANNEL_HOST$/,
  'an empty resources field is left out': /^(LeaderWorkerSet|PodCliqueSet).*\.main\.resources$/,
  'an empty mapping, which the API drops, is left out': /^DynamoComponentDeployment.spec.podTemplate.metadata$/,
  'no operator stamped its version': /\.annotations(\.nvidia.com\/dynamo-operator-origin-version)?$/,
  'a stand-alone DCD is told its graph and account': /^DynamoComponentDeployment.*(\.main\.env|\.serviceAccountName)$/,
  "a frontend's DCD has no backend, which could never change again":
    /^DynamoComponentDeployment.spec.backendFramework \(frontend\)$/,
  'Grove workers have generations': /^PodCliqueSet.*(worker-hash|nvidia.com\/selector|WORKER_SUFFIX)$/,
  'a PodCliqueSet holds one role, and frontends are Deployments':
    /^PodCliqueSet.(metadata.name|spec.template.cliques.(frontend|prefill|decode) \(other\))$/,
  "Grove waits as long as the operator's chart has it wait": /^PodCliqueSet.spec.template.terminationDelay$/,
};

describeWithUpstream('the public DGDs', () => {
  let plane;
  before(async () => {
    plane = await startControlPlane();
    await plane.installCrds(CRDS.map((name) => join(UPSTREAM, 'crds', `${name}.yaml`)));
  });
  after(() => plane?.stop());

  const filesWithGraphs = () =>
    readdirSync(join(UPSTREAM, 'dgd'), { recursive: true, encoding: 'utf8' }).filter(
      (file) => /\.ya?ml$/.test(file) && file !== MALFORMED && file !== WITHOUT_GRAPH,
    );

  it('keep the fingerprints that release 0.1.0 gave them', () => {
    const digestOn = (target) => {
      const graphs = filesWithGraphs()
        .sort()
        .flatMap((file) => loadProject(file, { cwd: join(UPSTREAM, 'dgd'), target }).graphs);
      return sha256(graphs.map(({ source }) => source?.fingerprint).join()).slice(0, 16);
    };
    assert.deepEqual(['native', 'grove', 'dcd', 'operator'].map(digestOn), [
      '65879ab433221f44',
      '6768dacf630bfab3',
      '69294f204326af05',
      'e2c6851049c54833',
    ]);
  });

  it('are joined by graphs of later releases, on each target that renders them', async () => {
    for (const target of ['native', 'grove', 'dcd']) {
      const rendered = NEW_RENDERINGS.filter((source) => compile(source, { target }).errors.length === 0);
      assert.equal(NEW_RENDERINGS.length - rendered.length, { native: 1, grove: 0, dcd: 6 }[target]);
      const objects = rendered.flatMap((source) => render(source, { target }).objects);
      await plane.dryRun(objects.filter(({ kind }) => !WITHOUT_CRD.includes(kind)));
    }
  });

  const sent = new Set();
  for (const target of ['native', 'grove', 'dcd', 'operator']) {
    it(`each render alone on ${target}, and pass a strict server-side dry run`, async () => {
      const files = filesWithGraphs();
      assert.equal(files.length, 137);
      const objects = files
        .flatMap((file) => renderFile(file, target))
        .filter(({ kind }) => !WITHOUT_CRD.includes(kind))
        .map((object) => JSON.stringify(object).replace(/\$\{\w+\}|<[\w-]+>/g, 'filled'))
        .filter((text) => !sent.has(text) && sent.add(text))
        .map((text) => JSON.parse(text));
      assert.ok(objects.length > 100);
      await plane.dryRun(objects);
    });
  }

  it('are joined by a graph with the fields that none of them has', async () => {
    const ingress = { enabled: true, host: 'chat', ingressControllerClassName: 'nginx', tls: { secretName: 'tls' } };
    const fields = {
      topologyConstraint: { packDomain: 'rack' },
      runtimeVersionOverride: '1.5.0',
      modelRef: { name: 'a/b' },
    };
    const services = {
      F: service('frontend', { ingress }),
      W: service('worker', fields),
      M: service('worker', { ...fields, multinode: {} }),
    };
    const spec = {
      backendFramework: 'trtllm',
      restart: { id: 'a' },
      topologyConstraint: { topologyProfile: 'dc' },
      experimental: { kvTransferPolicy: { domain: 'zone', labelKey: 'topology.kubernetes.io/zone' } },
      pvcs: [{ name: 'models', create: true, size: '1Ti', storageClass: 'fast', volumeAccessMode: 'ReadWriteMany' }],
    };
    for (const target of ['native', 'grove', 'dcd'])
      await plane.dryRun(render(alpha(services, spec, { name: 'chat.v2' }), { target }).objects);
  });

  it('have no field in their CRD that is unknown here, or missing from the table in the docs', () => {
    const docs = readFileSync(join(PROJECT, 'docs/targets.md'), 'utf8').split('## Fields')[1].split('\n## ')[0];
    for (const { name, schema } of read(`crds/${CRDS[0]}.yaml`)[0].spec.versions) {
      const { services, components, ...ofGraph } = schema.openAPIV3Schema.properties.spec.properties;
      const ofComponent = (services?.additionalProperties ?? components.items).properties;
      const filled = (properties) => Object.fromEntries(Object.keys(properties).map((key) => [key, 0]));
      const spec = {
        ...filled(ofGraph),
        ...(services ? { services: { a: filled(ofComponent) } } : { components: [filled(ofComponent)] }),
      };
      const { errors } = compile({ ...alpha({}), apiVersion: `nvidia.com/${name}`, spec });
      assert.ok(errors.length > 10);
      assert.deepEqual(
        errors.filter((error) => error.includes('unknown field')),
        [],
      );
      assert.deepEqual(
        Object.keys({ ...ofGraph, ...ofComponent }).filter((key) => !docs.includes(`\`${key}`)),
        [],
      );
    }
  });

  it('are refused, with the reason, where they are malformed or hold no graph', () => {
    assert.throws(
      () => renderFile(MALFORMED, 'native'),
      /dynamo-fd-ec.yaml:48: spec.services.Frontend.extraPodSpec.nodeSelector: /,
    );
    assert.throws(() => renderFile(WITHOUT_GRAPH, 'native'), /holds no DynamoGraphDeployment/);
  });

  /** A golden's graph: its input, the DGD that a profiling request made, or a graph around its one DCD. */
  function graphOf(folder) {
    const [input] = read(`dgd-rendered/${folder}/${folder.startsWith('dgdr') ? 'output' : 'input'}.yaml`);
    const { backendFramework, ...component } = input.spec;
    const spec = folder.startsWith('dcd') ? { backendFramework, components: [component] } : input.spec;
    const metadata = { name: input.metadata.name, namespace: 'clusterenv-test' };
    return { apiVersion: input.apiVersion, kind: 'DynamoGraphDeployment', metadata, spec };
  }

  async function departuresFrom(folder, golden) {
    const target = { PodCliqueSet: 'grove', DynamoComponentDeployment: 'dcd' }[golden.kind] ?? 'native';
    const { graph, ofKind } = render(graphOf(folder), { target });
    const componentOf = ({ metadata }) => metadata.labels['nvidia.com/dynamo-component'];
    const wanted =
      golden.spec.name ??
      (golden.spec.template ?? golden.spec.leaderWorkerTemplate.leaderTemplate).metadata?.labels[
        'nvidia.com/dynamo-component'
      ];
    const ours = ofKind(golden.kind).filter((object) => wanted === undefined || componentOf(object) === wanted);
    assert.ok(ours.length > 0, `no ${golden.kind} for ${wanted}`);
    const counted = ours.map((object) => {
      const replicas = target === 'grove' ? 1 : (graph.roles[componentOf(object)]?.replicas ?? object.spec.replicas);
      return { ...object, spec: { ...object.spec, replicas } };
    });
    return (await plane.dryRun(counted)).flatMap((live) =>
      differences(golden, live, golden.kind).map((path) => {
        const clique = /cliques\.(\w+)$/.exec(path)?.[1];
        if (clique && clique !== componentOf(live)) return `${path} (other)`;
        return path.endsWith('backendFramework') ? `${path} (${live.spec.type})` : path;
      }),
    );
  }

  it("match the operator's own output, but for the deliberate differences", async () => {
    const seen = new Set();
    for (const folder of [
      'dcd/deployment',
      'dcd/lws',
      'dgd/components',
      'dgd/grove',
      'dgdr/deployment',
      'dgdr/lws',
      'dgdr/grove',
    ]) {
      // The dcd goldens come from a DCD with no parent, so they have no graph's name and no generation.
      const parentless =
        /(\.name|\.labels\.nvidia.com\/(selector|dynamo-worker-hash|dynamo-graph-deployment-name)|matchLabels.nvidia.com\/selector|WORKER_SUFFIX)$/;
      for (const golden of read(`dgd-rendered/${folder}/output.yaml`).filter(
        ({ kind }) => kind !== 'DynamoGraphDeployment',
      )) {
        const unexplained = (await departuresFrom(folder, golden)).filter((path) => {
          const reason = Object.keys(DELIBERATE).find((each) => DELIBERATE[each].test(path));
          if (reason) seen.add(reason);
          return !reason && !(folder.startsWith('dcd') && parentless.test(path));
        });
        assert.deepEqual(unexplained, [], folder);
      }
    }
    assert.deepEqual([...seen].sort(), Object.keys(DELIBERATE).sort());
  });
});
