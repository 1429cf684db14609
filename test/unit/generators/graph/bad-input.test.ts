import assert from 'node:assert/strict';
import {
  alpha,
  assertOne,
  beta,
  compile,
  component,
  configMap,
  epp,
  frontend,
  render,
  service,
  SURGE,
  UNAVAILABLE,
  worker,
} from '../../../support/graphs.js';
import { REFUSED_PODS } from '../../../support/refused-pods.js';

const one = (fields?, spec?, metadata?) => beta([worker(fields)], spec, metadata);
const runs = (backend) => ({ main: { command: ['sh', '-c'], args: [`cd /app && python3 -u -m dynamo.${backend}`] } });
const mount = { name: 'a', mountPath: '/a' };

describe('a bad graph', () => {
  for (const [title, source, error] of [
    [
      'an unknown API version',
      { ...one(), apiVersion: 'nvidia.com/v2' },
      /apiVersion: nvidia.com\/v2 .*v1alpha1 or nvidia.com\/v1beta1/,
    ],
    [
      "the other version's layout",
      { ...one(), apiVersion: 'nvidia.com/v1alpha1' },
      /spec.components: .*"services" instead/,
    ],
    ...['DynamoGraphDeploymnet', 'DynamoGraphDeployments', 'DGD', 'dynamographdeployment'].map((kind) => [
      `the kind ${kind}`,
      { ...one(), kind },
      /kind: .* is not the kind of a graph: write DynamoGraphDeployment/,
    ]),
    ['half a GPU', one({ main: { resources: { limits: { 'nvidia.com/gpu': 0.5 } } } }), /0.5 of .*whole number/],
    [
      'a GPU request with no limit',
      alpha({ W: service('worker', { resources: { requests: { gpu: '2' } } }) }),
      /requests 2 of nvidia.com\/gpu, so its limit must be 2/,
    ],
    ['no spec', { ...one(), spec: null }, /spec: missing/],
    ['no components', beta([]), /has 0 components/],
    ['26 components', beta(Array.from({ length: 26 }, (_, at) => component(`w${at}`, 'worker'))), /1 to 25/],
    ['a blank component', alpha({ Frontend: service('frontend'), Worker: null }), /spec.services.Worker: is empty/],
    ['a null in a list', one({ main: { args: [null] } }), /args\[0\]: expected text, but found nothing/],
    ['a mapping for a list', one({ main: { env: { A: '1' } } }), /env: expected a list, but found a mapping/],
    ['a mistyped field', one({ replica: 2 }), /components\[0\].replica: unknown field/],
    ['an unknown type', beta([component('W', 'encoder')]), /components\[0\].type: /],
    ['negative replicas', one({ replicas: -1 }), /replicas: must be 0 or more/],
    ['too many replicas', one({ replicas: 10_001 }), /limit of 10000 replicas/],
    ['too many nodes', one({ multinode: { nodeCount: 1e9 } }), /limit of 10000 nodes/],
    ['one node', one({ multinode: { nodeCount: 1 } }), /nodeCount: must be 2 or more/],
    ['no image', one({ main: { image: undefined } }), /containers\[0\].image: missing/],
    ['no main container', one({ main: { name: 'engine' } }), /no container named "main"/],
    ['a sidecar with no image', one({ pod: { containers: [{ name: 'a' }] } }), /no name or no image/],
    ['a frontend sidecar that is not there', one({ frontendSidecar: 'router' }), /frontendSidecar: .*"router"/],
    ['a mount path used twice', one({ main: { volumeMounts: [mount, mount] } }), /mount path "\/a" is used twice/],
    ...REFUSED_PODS.map(([fields, error]) => [`a pod that an API server refuses: ${error.source}`, one(fields), error]),
    ['an unquoted value', one({ main: { env: [{ name: 'A', value: 1 }] } }), /env\[0\].value: .*put it in quotes/],
    [
      'a quantity that the operator would drop',
      alpha({ W: service('worker', { resources: { limits: { memory: '8GB' } } }) }),
      /limits.memory: "8GB" is not a quantity/,
    ],
    ['a mount with no path', alpha({ W: service('worker', { volumeMounts: [{ name: 'a' }] }) }), /mountPoint: missing/],
    [
      'a cache with no path',
      one({ compilationCache: { pvcName: 'c' } }, { backendFramework: 'sglang' }),
      /only vLLM has a default path/,
    ],
    [
      'a PVC with no size',
      alpha({ W: service('worker') }, { pvcs: [{ name: 'a', create: true }] }),
      /pvcs\[0\]: .*needs size/,
    ],
    [
      'an ingress with no host',
      alpha({ F: service('frontend', { ingress: { enabled: true } }) }),
      /ingress.host: missing/,
    ],
    ['an override with a v', one({ runtimeVersionOverride: 'v1.5.0' }), /runtimeVersionOverride: not a version/],
    ['a bad label', one({ labels: { model: 'Qwen/Qwen3' } }), /labels.model: not a label value/],
    ...['lots', '-1', '1.5', '', '25 %'].map((budget) => [
      `the budget "${budget}"`,
      one({ annotations: { [SURGE]: budget } }),
      /max-surge"\]: .* is not a budget/,
    ]),
    ['more than all unavailable', one({}, { annotations: { [UNAVAILABLE]: '101%' } }), /at most "100%"/],
    [
      'a frontend that cannot update',
      beta([frontend({ annotations: { [SURGE]: '0', [UNAVAILABLE]: '0%' } })]),
      /both 0/,
    ],
    [
      'an unknown executor',
      one({}, {}, { annotations: { 'nvidia.com/vllm-distributed-executor-backend': 'mpi' } }),
      /write mp or ray/,
    ],
    ['an unknown target', one({}, {}, { annotations: { 'wavegate.dev/target': 'lws' } }), /"lws" is not a target/],
    [
      'two backends',
      beta([worker(runs('vllm')), component('B', 'worker', runs('sglang'))]),
      /runs sglang, but Worker runs vllm/,
    ],
    ['a contradicted backend', one(runs('vllm'), { backendFramework: 'trtllm' }), /backendFramework is trtllm/],
    ['two components of one name', beta([worker(), component('worker', 'decode')]), /second component/],
    ['a bad component name', beta([component('a_b', 'worker')]), /not a component name/],
    ['a bad graph name', one({}, {}, { name: 'Chat' }), /metadata.name: not a name/],
    ['a name that no Service can have', one({}, {}, { name: '70b' }), /start with a letter/],
    [
      'a derived name that is too long',
      one({}, {}, { name: 'a'.repeat(50) }),
      /is 3 characters too long \(66, and the limit is 63\)/,
    ],
    ['two EPPs', beta([epp(), { ...epp(), name: 'Other' }]), /at most one EPP/],
    ['an older EPP with no configuration', beta([epp({ eppConfig: undefined })]), /eppConfig: missing/],
    ['an EPP configuration on a worker', one({ eppConfig: { config: {} } }), /only a component of type epp/],
    ['a domain with no topology', one({ topologyConstraint: { packDomain: 'rack' } }), /needs spec.topologyConstraint/],
    ['a damaged export', one({}, {}, { annotations: { 'nvidia.com/dgd-spec': '{' } }), /dgd-spec"\]: is not JSON/],
    [
      'a number in a mounted ConfigMap',
      [one({ main: { envFrom: [{ configMapRef: { name: 'c' } }] } }), configMap('c', { A: 1 })],
      /data.A: .*quotes/,
    ],
  ] as any) {
    it(`is refused for ${title}`, () => {
      const { errors, graphs } = compile(source);
      assertOne(errors, error);
      assert.deepEqual(graphs, []);
    });
  }

  it('has faults of its schema, names and images listed together', () => {
    const { errors } = compile(
      one({ annotations: { [SURGE]: 'lots' }, main: { image: undefined } }, {}, { name: 'a'.repeat(50) }),
    );
    assert.deepEqual(
      errors.map((error) => /not a budget|too long|image: missing/.exec(error)?.[0]),
      ['not a budget', 'too long', 'image: missing'],
    );
  });

  it('is refused if a recorded worker has lost its type, which would drain it', () => {
    const recorded = { recordedRoles: () => ['W'] };
    for (const type of ['Worker', 'wroker', undefined]) {
      assertOne(compile(alpha({ W: service(type) }), {}, recorded).errors, /services.W: W runs as a worker/);
    }
    assert.deepEqual(compile(alpha({ W: service('worker'), X: service('main') }), {}, recorded).errors, []);
  });

  it('may share its name only with a graph of another namespace', () => {
    assertOne(compile([one(), one()]).errors, /llm\/chat is also defined at graph.yaml/);
    assert.deepEqual(compile([one(), one({}, {}, { namespace: 'lab' })]).errors, []);
  });
});

describe('budgets (dynamo 4.1)', () => {
  const goalOf = (replicas, annotations?, spec?) => render(one({ replicas, annotations }, spec)).graph.roles.Worker;

  it('default to a quarter, with the surge rounded up and the unavailable budget down', () => {
    assert.deepEqual(goalOf(undefined), { replicas: 1, surge: 1, unavailable: 0, recreate: false });
    assert.deepEqual(goalOf(10), { replicas: 10, surge: 3, unavailable: 2, recreate: false });
  });

  it('keep an explicit surge of 0', () => {
    assert.deepEqual(goalOf(4, { [SURGE]: '0' }), { replicas: 4, surge: 0, unavailable: 1, recreate: false });
    assert.deepEqual(goalOf(1, { [SURGE]: 0 }), { replicas: 1, surge: 0, unavailable: 0, recreate: false });
  });

  it("come from the component before the graph's", () => {
    const annotations = { [SURGE]: '5', [UNAVAILABLE]: '9', 'nvidia.com/deployment-strategy': 'Recreate' };
    assert.deepEqual(goalOf(4, { [SURGE]: '50%' }, { annotations }), {
      replicas: 4,
      surge: 2,
      unavailable: 4,
      recreate: true,
    });
  });
});
