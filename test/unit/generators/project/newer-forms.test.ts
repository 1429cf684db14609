import assert from 'node:assert/strict';
import { droppedModels } from '../../../../generators/graph/launch-flags.js';
import { imageTagsOf } from '../../../../generators/graph/image-tags.js';
import { gpuRestartsBetween } from '../../../../generators/plan/gpu-restarts.js';
import { uncountedGpuWarnings } from '../../../../generators/policy/uncounted-gpus.js';
import { assertOne, compile, component, idOf, render } from '../../../support/graphs.js';
import { claimTemplate, recent, recentWorker, sidecarWorker, withRoles } from '../../../support/recent-graphs.js';

const sourceOf = (worker) => render(recent(worker)).graph.workerSource;

describe('a worker in sidecar mode', () => {
  const NAMINGS = {
    'after vllm serve': (model) => sidecarWorker({}, { command: ['vllm', 'serve'], args: [model, '--port', '1'] }),
    'in a script': (model) => sidecarWorker({}, { command: ['sh', '-c'], args: [`exec /bin/trtllm-serve ${model}`] }),
    "in the sidecar's flags": (model) => sidecarWorker({ args: ['--model-path', model] }, { args: [] }),
    'by an alias': (model) => sidecarWorker({ args: ['--model-path', 'm'] }, { args: ['--served-model-name', model] }),
  };
  for (const [place, serving] of Object.entries(NAMINGS))
    it(`has a change of its model called out when that is named ${place}`, () => {
      assert.deepEqual(droppedModels(sourceOf(serving('a')), sourceOf(serving('b'))), { before: ['a'], after: ['b'] });
    });

  it("is named by its engine's tag and its sidecar's", () => {
    assert.equal(imageTagsOf(sourceOf(sidecarWorker())), 'v0.32.0,1.7.0');
  });

  it('refuses a comparison, even beside a role that could give one, and takes a query', () => {
    const graph = recent([sidecarWorker(), recentWorker({}, { name: 'Prefill', type: 'prefill' })]);
    const errorsUnder = (check) => compile(graph, { rollout: { steps: [{ replicas: 1 }], checks: [check] } }).errors;
    assertOne(errorsUnder({ compare: 'errors', maxIncrease: 0.01 }), /Worker of chat .*use a prometheus check/);
    assert.deepEqual(errorsUnder({ name: 'up', prometheus: 'up', min: 1 }), []);
  });
});

describe('a frontend sidecar', () => {
  it('is warned of when its release is far from its worker', () => {
    const pod = { containers: [{ name: 'router', image: 'example.com/frontend:1.3.0' }] };
    const { warnings } = compile(recent(recentWorker({}, { frontendSidecar: 'router', pod })));
    assertOne(warnings, /frontends of Dynamo 1.3.0 beside workers of 1.7.0/);
  });
});

describe('GPUs from claims', () => {
  const pod = { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'devices' }] };
  const claiming = recentWorker({ resources: { claims: [{ name: 'gpu' }] } }, { pod });
  const template = claimTemplate({ name: 'all', exactly: { deviceClassName: 'gpu.nvidia.com', count: 8 } });
  const CASES = {
    'one pod': [claiming, 8, 0],
    'the two followers of a leader with a limit': [withRoles(recentWorker(), claiming), 17, 1],
  };
  for (const [title, [worker, withTemplate, without]] of Object.entries(CASES))
    it(`count for ${title}, or are warned of`, () => {
      const [known, unknown] = [[template], []].map((more) => render([recent(worker), ...more], { gpuBudget: 64 }));
      assert.deepEqual([known.generation.roles.Worker.gpus, known.warnings], [withTemplate, []]);
      assert.deepEqual([unknown.generation.roles.Worker.gpus, unknown.id], [without, known.id]);
      assertOne(unknown.warnings, /gpuBudget counts claimed GPUs only/);
    });

  it('are warned of where a recorded generation does not count them, and a limit is set', () => {
    const warningsOf = (more, group, config = {}) => {
      const ledger = { generations: [render([recent(claiming), ...more]).generation] };
      return uncountedGpuWarnings({ group, config, graphs: [{ namespace: 'llm', name: 'chat', ledger }] } as any);
    };
    assertOne(warningsOf([], { name: 'prod', gpus: 8 }), /^the pool of group prod does not count .* llm\/chat/);
    assertOne(warningsOf([], undefined, { gpuBudget: 8 }), /^gpuBudget does not count/);
    assert.deepEqual([warningsOf([template], { name: 'prod', gpus: 8 }), warningsOf([], { name: 'prod' })], [[], []]);
  });
});

describe('on the operator target', () => {
  const OPERATOR = { target: 'operator' };

  it("the legacy identity goes on each role's template", () => {
    const worker = { ...withRoles(recentWorker(), recentWorker()), type: 'decode' };
    const [{ podTemplate, roles }] = render(recent(worker), { ...OPERATOR, identity: 'legacy' }).shared[0].spec
      .components;
    const types = roles.map((role) => role.podTemplate.metadata.labels['nvidia.com/dynamo-component-type']);
    assert.deepEqual([podTemplate, types], [undefined, ['worker', 'worker']]);
  });

  it("the order of a follower's variables restarts workers, as the leader's does", () => {
    const env = ['A', 'B'].map((name) => ({ name, value: '1' }));
    const idWith = (own) => idOf(recent(withRoles(recentWorker(), recentWorker({ env: own }))), OPERATOR);
    assert.notEqual(idWith(env), idWith(env.toReversed()));
  });

  it('a new build of an LPX component is a restart', () => {
    const [before, after] = ['a', 'b'].map((buildId) => [recent(component('Lpu', 'lpx', { lpx: { buildId } }))]);
    assert.deepEqual(Object.keys(gpuRestartsBetween(before, after).after), ['Lpu']);
  });
});
