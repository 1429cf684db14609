import assert from 'node:assert/strict';
import { alpha, assertOne, beta, compile, component, idOf, render, service } from '../../../support/graphs.js';
import { gpus, RECENT, recent, recentFrontend, recentWorker, sidecarWorker } from '../../../support/recent-graphs.js';

const OPERATOR = { target: 'operator' };
const one = (fields?, spec?, metadata?) => recent(recentWorker({}, fields), spec, metadata);
const annotated = (annotations) => one({}, {}, { annotations });
const override = (value) => ({ providerOverride: { apiVersion: 'grove.io/v1alpha1', value } });

describe('what a later Dynamo adds', () => {
  for (const [field, source] of [
    ['spec.future', one({}, { future: { a: 1 } })],
    ['spec.components[0].future', one({ future: true })],
    ['spec.components[0].experimental.flagsInjection', one({ experimental: { flagsInjection: 'Manual' } })],
    ['spec.components[0].multinode.future', one({ multinode: { nodeCount: 2, future: 1 } })],
    ['spec.components[0].type', beta([component('E', 'encoder')])],
    ['spec.backendFramework', beta([component('W', 'worker')], { backendFramework: 'triton' })],
    ['spec.services.W.future', alpha({ W: service('worker', { future: 'a' }) })],
  ] as any) {
    it(`passes through on the operator target, which the error on others names: ${field}`, () => {
      const { shared, warnings } = render(source, OPERATOR);
      assert.deepEqual(shared[0].spec, JSON.parse(JSON.stringify(source.spec).replace('gpu":1', 'gpu":"1"')));
      assertOne(warnings, /unknown (field|value), passed on as it is/);
      assert.ok(warnings[0].includes(`: ${field}: `), warnings[0]);
      for (const target of ['native', 'grove', 'dcd']) {
        const { errors } = compile(source, { target });
        assertOne(errors, /unknown (field|value): .*annotate the graph wavegate.dev\/target: operator/);
        assert.ok(errors[0].includes(`: ${field}: `), errors[0]);
      }
    });
  }

  it('passes through by the annotation too, and hides no other fault', () => {
    assert.equal(
      render(one({ future: 1 }, {}, { annotations: { 'wavegate.dev/target': 'operator' } })).graph.target,
      'operator',
    );
    assertOne(compile(one({ future: 1, replicas: -1 }), OPERATOR).errors, /replicas: must be 0 or more/);
    assert.equal(compile(one({ future: 1, replicas: -1 })).errors.length, 2);
  });

  it("is a change of workers to the operator, but for Grove's budgets", () => {
    const sources = [one(), one({ future: 1 }), one({ future: 2 }), one(override({ topologyConstraint: { a: 1 } }))];
    assert.equal(new Set(sources.map((source) => idOf(source, OPERATOR))).size, 4);
    assert.equal(idOf(one(override({ rollingUpdate: { maxUnavailable: 1 } })), OPERATOR), idOf(one(), OPERATOR));
  });

  for (const [field, source] of [
    ['components[0].providerOverride', one(override({ rollingUpdate: { maxUnavailable: 1 } }))],
    ['spec.providerOverride', one({}, override({ topologyConstraint: {} }))],
    ['experimental.grove', one({ experimental: { grove: { forceScalingGroup: true } } })],
  ] as any) {
    it(`is for the operator alone, and restarts nothing elsewhere: ${field}`, () => {
      const { warnings, id } = render(source);
      assertOne(warnings, /has an effect only on the operator target/);
      assert.ok(warnings[0].includes(`${field}: `), warnings[0]);
      assert.deepEqual([id, render(source, OPERATOR).warnings], [idOf(one()), []]);
    });
  }

  it('leaves an LPX component to the operator', () => {
    const { podTemplate } = recentWorker({ image: 'lpu:latest' });
    const roles = ['conductor', 'agent'].map((name) => ({ name, podTemplate }));
    const { graph, warnings } = render(
      beta([recentFrontend(), { name: 'L', type: 'lpx', lpx: { buildId: 'b' }, roles }]),
    );
    assert.equal(graph.target, 'operator');
    assertOne(warnings, /components\[1\].type: needs a live/);
  });
});

describe('a source that expects something else', () => {
  const running = (script, fields?, name = 'Worker') =>
    beta([{ ...recentWorker({ command: ['sh', '-c'], args: [`python3 -m dynamo.sglang ${script}`] }, fields), name }]);
  const typed = (type, module) =>
    alpha({ X: service(type, { extraPodSpec: { mainContainer: { image: RECENT, args: [`python3 -m ${module}`] } } }) });
  const timings = { startupProbe: { failureThreshold: 900 } };
  const GROVE = { target: 'grove' };

  for (const [title, source, warning, config] of [
    ['Grove, by its annotation', annotated({ 'nvidia.com/enable-grove': 'true' }), /enable-grove.*target: grove/],
    ['Grove, as its provider', annotated({ 'nvidia.com/workload-provider': 'grove' }), /provider.*target: grove/],
    ['no Grove', annotated({ 'nvidia.com/enable-grove': 'false' }), /target: native/, GROVE],
    ['a DisaggregatedSet', annotated({ 'nvidia.com/enable-disaggregatedset': 'true' }), /only on the operator target/],
    [
      "Grove's variables",
      running('${GROVE_PCSG_NAME}', { multinode: {} }),
      /nothing sets GROVE_PCSG_NAME.*target: grove/,
    ],
    ["LWS's variables", running('$(LWS_WORKER_INDEX)', { multinode: {} }), /nothing sets LWS_WORKER_INDEX/, GROVE],
    [
      "the operator's host names",
      running('a-longdecode-ldr-0', { multinode: {} }, 'LongDecode'),
      /-worker-ldr-0/,
      GROVE,
    ],
    ['one clique for all replicas', running('$GROVE_PCLQ_POD_INDEX'), /use GROVE_PCS_INDEX/, GROVE],
    ['a frontend of another type', typed('main', 'dynamo.frontend'), /set componentType: frontend$/],
    ['a router to follow workers', typed('default', 'dynamo.router'), /router .*\$\(DYN_NAMESPACE_WORKER_SUFFIX\)/],
    ['a multinode frontend', recent(recentFrontend({}, { multinode: {} })), /multinode: .*only on workers/],
    [
      'the operator to complete a probe',
      recent(recentWorker(timings)),
      /startupProbe of main has no handler/,
      OPERATOR,
    ],
    ['a default probe on a stock engine', recent(sidecarWorker({}, timings)), /which the API server refuses/],
    [
      'a volume that is not there',
      one({ pod: { containers: [{ name: 'a', image: 'a', volumeMounts: [{ name: 'v', mountPath: '/v' }] }] } }),
      /a uses v, which is not among the pod's volumes/,
    ],
    [
      'a claim that is not there',
      recent(recentWorker({ resources: { ...gpus(1), claims: [{ name: 'c' }] } })),
      /resourceClaims/,
    ],
    [
      'releases far apart to work together',
      recent([recentFrontend({ image: 'r:1.3.0' }), sidecarWorker()]),
      /frontends of Dynamo 1.3.0 beside workers of 1.7.0/,
    ],
  ] as any) {
    it(`is warned of: ${title}`, () => assertOne(render(source, config).warnings, warning));
  }

  it('is not one whose target is the one that it names, nor one within two releases', () => {
    assert.deepEqual(render(annotated({ 'nvidia.com/enable-grove': 'true' }), GROVE).warnings, []);
    assert.deepEqual(render(annotated({ 'nvidia.com/enable-grove': 'false' })).warnings, []);
    assert.deepEqual(render(recent([recentFrontend({ image: 'r:1.5.0' }), recentWorker()])).warnings, []);
  });
});
