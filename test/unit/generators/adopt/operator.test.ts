import assert from 'node:assert/strict';
import { replicasToKeep } from '../../../../generators/adopt/hand-back.js';
import { planGraph } from '../../../../generators/plan/plan-graph.js';
import { reportOf, warningsOf } from '../../../../plugin/adopt/report.js';
import {
  adopted,
  component,
  created,
  dgdOf,
  GRAPH,
  named,
  operated,
  projectOf,
  rendered,
} from '../../../support/adopted-graph.js';
import { childrenOfDcd, key, NATS, ownedBy } from '../../../support/operator-objects.js';
import { ENGINE, SIDECAR } from '../../../support/recent-graphs.js';

function planAfter(manifests, { ledger }, config = {}) {
  const project = projectOf(manifests, config, ledger);
  return planGraph(project, project.graphs[0]);
}
const causesOf = (plan) => plan.causes.map(({ field }) => field);
const frontendIn = (objects) => named(objects, 'Deployment', /frontend/).spec.template;

describe("the ledger of an operator's graph", () => {
  for (const naming of ['v1', 'v2', 'both', 'none'] as const) {
    for (const target of ['native', 'grove', 'dcd']) {
      for (const multinode of [undefined, { nodeCount: 2 }]) {
        it(`renders the live workers as they are: ${naming}, ${target}, ${multinode ? 'LWS' : 'Deployment'}`, () => {
          const dgd = dgdOf({ multinode });
          const objects = operated(dgd, { naming });
          const adoption = adopted([dgd], objects, { config: { target } });
          const kind = multinode ? 'LeaderWorkerSet' : 'Deployment';
          const [live, ours] = [objects, rendered([dgd], adoption.ledger, { target })].map((each) =>
            named(each, kind, /decode/),
          );
          assert.deepEqual(
            [ours.metadata.name, ours.spec, ours.metadata.ownerReferences],
            [live.metadata.name, live.spec, undefined],
          );
          const [{ id, roles }] = adoption.ledger.generations;
          assert.equal(id, live.metadata.labels[key('dynamo-worker-hash')] ?? 'legacy');
          assert.equal(roles.Decode.gpus, multinode ? 4 : 2);
          assert.equal(planAfter([dgd], adoption, { target }).verdict, 'unchanged');
          assert.deepEqual(warningsOf(adoption), []);
        });
      }
    }
  }

  it('makes the Service of adopted workers select no later generation', () => {
    for (const naming of ['v2', 'none'] as const) {
      const objects = operated(dgdOf(), { naming });
      const { selector } = named(rendered([dgdOf()], adopted([dgdOf()], objects).ledger), 'Service', /decode/).spec;
      const selects = (workload) =>
        Object.entries(selector).every(([label, value]) => workload.spec.template.metadata.labels[label] === value);
      const later = rendered([dgdOf({ image: 'b:1' })], undefined, { identity: naming === 'v2' ? 'native' : 'legacy' });
      assert.deepEqual(
        [objects, later].map((each) => selects(named(each, 'Deployment', /decode/))),
        [true, false],
      );
    }
  });

  it('is the same when it is built again', () => {
    const objects = operated(dgdOf());
    const ledger = JSON.parse(JSON.stringify(adopted([dgdOf()], objects).ledger));
    assert.equal(adopted([dgdOf()], objects, { ledger }).ledger, ledger);
  });

  it('tells what the workers run from their DCDs, once the DGD is gone', () => {
    const objects = operated(dgdOf()).slice(1);
    for (const { metadata } of objects) if (metadata.ownerReferences[0].name === 'llm') delete metadata.ownerReferences;
    const verdictOf = (dgd) => planAfter([dgd], adopted([dgd], objects)).verdict;
    assert.deepEqual([dgdOf(), dgdOf({ image: 'b:1' })].map(verdictOf), ['unchanged', 'rollout']);
    const [strayed] = childrenOfDcd(named(objects, 'DynamoComponentDeployment', /decode/), {});
    named(objects, 'Deployment', /decode/).spec = strayed.spec;
    assert.equal(verdictOf(dgdOf()), 'rollout');
  });
});

describe('a source that differs from the live DGD', () => {
  it('is told without its credentials', () => {
    const env = [
      { name: 'HF_TOKEN', value: 'hf_hunter1' },
      { name: 'UPSTREAM', value: 'nats://me:hunter2@nats' },
    ];
    const objects = operated(dgdOf(), { env: { NATS_SERVER: env[1].value } });
    const adoption = adopted([dgdOf({ env }, { env })], objects);
    const printed = [reportOf(adoption), ...warningsOf(adoption)].join('\n');
    assert.match(
      printed,
      /Decode.main.env.*‹hidden-\d›[^]*rolls in place[^]*HF_TOKEN.*‹hidden-\d›[^]*would lack.*‹hidden/,
    );
    assert.doesNotMatch(printed, /hunter/);
  });

  it('is told by field, rolls, and stops rolling once it is put back', () => {
    const source = dgdOf({ image: 'runtime:1.4.1' });
    const adoption = adopted([source], operated(dgdOf()));
    assert.match(reportOf(adoption), /workers\.Decode\.main\.image: "runtime:1\.4\.0" → "runtime:1\.4\.1"/);
    assert.equal(planAfter([source], adoption).verdict, 'rollout');
    assert.equal(planAfter([dgdOf()], adoption).verdict, 'unchanged');
  });

  it('keeps the live count, and rescales in a later step', () => {
    const source = dgdOf({ replicas: 5 });
    const adoption = adopted([source], operated(dgdOf()));
    assert.equal(named(rendered([source], adoption.ledger), 'Deployment', /decode/).spec.replicas, 2);
    assert.match(reportOf(adoption), /take Decode from 2 to 5/);
  });

  const inSidecarMode = dgdOf();
  inSidecarMode.spec.components[1].podTemplate.spec = {
    containers: [{ name: 'main', ...ENGINE }],
    initContainers: [SIDECAR],
  };
  for (const [mode, dgd] of Object.entries({ 'a Dynamo worker': dgdOf(), 'sidecar mode': inSidecarMode }))
    for (const target of ['native', 'dcd'])
      it(`rolls only for a variable of wavegate.yaml that the pods lack, and warns of one that only they have: ${mode}, ${target}`, () => {
        const config = { target, env: { NATS_SERVER: NATS } };
        const causesUnder = (env) =>
          causesOf(planAfter([dgd], adopted([dgd], operated(dgd, { env }), { config }), config));
        assert.deepEqual([config.env, {}, { NATS_SERVER: 'nats://old' }].map(causesUnder), [
          [],
          ['env'],
          ['env.NATS_SERVER'],
        ]);
        const adoption = adopted([dgd], operated(dgd, config), { config: { target } });
        assert.match(warningsOf(adoption).join(), /wavegate\.yaml.*NATS_SERVER/);
        const [live, ours] = [operated(dgd, config), rendered([dgd], adoption.ledger, { target })].map((each) =>
          named(each, 'Deployment', /decode/),
        );
        assert.deepEqual(ours.spec, live.spec);
      });

  const dgd = dgdOf({ volumes: [{ name: 'engine', configMap: { name: 'engine' } }] });
  const engine = (data, name = 'engine') => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { ...GRAPH, name },
    data,
  });

  it('rolls for a ConfigMap, and holds its old content for the adopted workers', () => {
    const source = [dgd, engine({ batch: '64', added: 'yes' })];
    const adoption = adopted(source, [...operated(dgd), created(engine({ batch: '32' }))]);
    assert.deepEqual(causesOf(planAfter(source, adoption)), [
      'configMaps.engine.data.batch',
      'configMaps.engine.data.added',
    ]);
    assert.deepEqual(named(rendered(source, adoption.ledger), 'ConfigMap', /^engine$/).data, {
      batch: '32',
      added: 'yes',
    });
  });

  it('is refused if a live ConfigMap holds a credential that was substituted', () => {
    for (const dataOf of [
      (value) => ({ 'api-key': value }),
      (value) => ({ 'a.yaml': `db:\n  password: ${value}\n` }),
    ]) {
      const live = [...operated(dgd), created(engine(dataOf('hunter2')))];
      const refusal = ({ message }) => message.includes('of a ConfigMap') && !message.includes('hunter2');
      assert.throws(() => adopted([dgd, engine(dataOf('${SECRET}'))], live), refusal);
      adopted([dgd, engine(dataOf('hunter2'))], live);
    }
  });

  it('keeps a ConfigMap that the workers mount and the syncer would prune', () => {
    const objects = [...operated(dgd), created(engine({ batch: '32' }))];
    for (const object of [objects[0], objects.at(-1)])
      object.metadata.annotations = { 'argocd.argoproj.io/tracking-id': 'app:x' };
    assert.deepEqual(named(rendered([dgdOf()], adopted([dgdOf()], objects).ledger), 'ConfigMap', /^engine$/).data, {
      batch: '32',
    });
  });

  it('rolls an EPP graph only if its workers lack the class label', () => {
    const withEpp = dgdOf(
      {},
      {},
      component('Epp', 'epp', { replicas: 1, eppConfig: { configMapRef: { name: 'epp', key: 'k' } } }),
    );
    const objects = operated(withEpp);
    const adoption = adopted([withEpp], objects);
    assert.deepEqual(causesOf(planAfter([withEpp], adoption)), ['hasEpp']);
    assert.match(reportOf(adoption), /InferencePool selects none/);
    named(objects, 'Deployment', /decode/).spec.template.metadata.labels[key('dynamo-component-class')] = 'worker';
    assert.equal(planAfter([withEpp], adopted([withEpp], objects)).verdict, 'unchanged');
  });
});

describe('an adopted EPP', () => {
  it("keeps its pods, though the operator's webhook has given its plugins a blank name", () => {
    const withEpp = (plugin) =>
      dgdOf({}, {}, component('Epp', 'epp', { replicas: 1, eppConfig: { config: { plugins: [plugin] } } }));
    const source = withEpp({ type: 'picker' });
    const objects = operated(withEpp({ type: 'picker', name: '' }));
    const eppIn = (each) => named(each, 'Deployment', /epp/).spec.template;
    assert.deepEqual(eppIn(rendered([source], adopted([source], objects).ledger)), eppIn(objects));
  });
});

describe('an adopted frontend', () => {
  const objects = operated(dgdOf());
  const adopt = (live = objects) => adopted([dgdOf()], live).ledger;

  it('keeps its pods through a rescale and a change of the workers', () => {
    const output = rendered([dgdOf({ image: 'b:1' }, { replicas: 7 })], adopt());
    assert.deepEqual(frontendIn(output), frontendIn(objects));
    assert.equal(named(output, 'Deployment', /frontend/).spec.replicas, 7);
  });

  it('follows the source once that changes it', () => {
    const source = dgdOf({}, { image: 'frontend:2' });
    assert.deepEqual(frontendIn(rendered([source], adopt())), frontendIn(rendered([source], undefined)));
    assert.match(reportOf(adopted([source], objects)), /llm-frontend rolls in place[^]*frontend:2/);
  });

  it('is replaced with the workers if it could not discover their successors', () => {
    const old = structuredClone(objects);
    const [main] = frontendIn(old).spec.containers;
    main.env = main.env.filter(({ name }) => name !== 'DYN_NAMESPACE_PREFIX');
    assert.deepEqual(frontendIn(rendered([dgdOf()], adopt(old))), frontendIn(old));
    assert.match(JSON.stringify(frontendIn(rendered([dgdOf({ image: 'b:1' })], adopt(old)))), /DYN_NAMESPACE_PREFIX/);
  });
});

describe('a refusal to adopt', () => {
  const worker = (objects) => named(objects, 'Deployment', /decode/);
  const cases: [string, RegExp, (objects) => unknown][] = [
    [
      'a rolling update',
      /middle of a rollout.*InProgress/,
      ([dgd]) => (dgd.status = { rollingUpdate: { phase: 'InProgress' } }),
    ],
    [
      'an edit not yet seen',
      /last edit/,
      ([dgd]) =>
        Object.assign(dgd, { status: { observedGeneration: 1 } }, { metadata: { ...dgd.metadata, generation: 2 } }),
    ],
    [
      'two generations',
      /workers of \w+ and \w+ exist/,
      (objects) => objects.push(worker(operated(dgdOf({ image: 'b:1' })))),
    ],
    [
      'an update in place',
      /replacing its pods/,
      (objects) => (worker(objects).status = { replicas: 3, updatedReplicas: 1 }),
    ],
    ['a missing workload', /Decode has no workload/, (objects) => objects.splice(objects.indexOf(worker(objects)), 1)],
    ['a scaling adapter', /scaling adapter/, ([dgd]) => (dgd.spec.components[1].scalingAdapter = {})],
    ['a workload per replica', /several workloads/, (objects) => objects.push(created(worker(objects)))],
    [
      'a whole-graph PodCliqueSet',
      /one PodCliqueSet, llm/,
      (objects) =>
        objects.splice(1, Infinity, {
          apiVersion: 'grove.io/v1alpha1',
          kind: 'PodCliqueSet',
          metadata: { ...GRAPH, ownerReferences: ownedBy(objects[0]) },
          spec: {
            template: { cliques: [{ labels: { [key('dynamo-component-type')]: 'frontend' }, spec: { podSpec: {} } }] },
          },
        }),
    ],
  ];
  it('names the DCD that the operator has left running after an edit of a multinode graph', () => {
    const [before, after] = ['a:1', 'b:1'].map((image) => dgdOf({ image, multinode: { nodeCount: 2 } }));
    const left = operated(before).filter(({ metadata }) => metadata.name.includes('decode'));
    const { name } = named(left, 'DynamoComponentDeployment', /decode/).metadata;
    assert.throws(
      () => adopted([after], [...operated(after), ...left]),
      new RegExp(`kubectl delete dynamocomponentdeployments -n serving ${name}\``),
    );
  });

  for (const [title, message, damage] of cases) {
    it(`names the operator target for ${title}`, () => {
      const objects = operated(dgdOf());
      damage(objects);
      assert.throws(() => adopted([dgdOf()], objects), message);
      assert.throws(() => adopted([dgdOf()], objects), /wavegate\.dev\/target: operator/);
    });
  }

  it('keeps a substituted credential out of the ledger and out of the message', () => {
    const withEnv = (name, value) => dgdOf({ env: [{ name, value }] });
    for (const [name, value] of [
      ['HF_TOKEN', 'hunter2'],
      ['NATS_SERVER', 'nats://me:hunter2@nats'],
    ]) {
      const refusal = ({ message }) => message.includes(`variable ${name}`) && !message.includes('hunter2');
      assert.throws(() => adopted([withEnv(name, '${SECRET}')], operated(withEnv(name, value))), refusal);
      adopted([withEnv(name, value)], operated(withEnv(name, value)));
    }
    adopted([dgdOf()], operated(withEnv('MAX_TOKENS', '4096')));
  });
});

describe('handing workers back', () => {
  const goal = (replicas, unavailable) => ({ replicas, unavailable, surge: 0, recreate: false });
  const goals = { prefill: goal(2, 1), decode: goal(8, 2) };
  const keep = (prefill, decode, ready = 8) =>
    Object.values(
      replicasToKeep(goals, {
        prefill: { operators: prefill, asked: 2, ready: 2 },
        decode: { operators: decode, asked: 8, ready },
      }),
    );

  it("counts the operator's workers only once they have every role", () =>
    assert.deepEqual(
      [keep(0, 5), keep(1, 5)],
      [
        [1, 6],
        [1, 1],
      ],
    ));
  it('takes all roles to zero together', () => assert.deepEqual(keep(1, 6), [0, 0]));
  it('allows for replicas that are not ready', () => assert.deepEqual(keep(1, 3, 6), [1, 5]));
});
