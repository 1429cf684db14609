import assert from 'node:assert/strict';
import { planGraph } from '../../../../generators/plan/plan-graph.js';
import { tempFolder, writeFiles } from '../../../support/cli.js';
import { dgd, load, object, recordedFolder, render, workersIn } from '../../../support/folder.js';
import { assertOne, beta, compile, frontend, SURGE, worker } from '../../../support/graphs.js';

const ON = { autoscaling: { max: 8 } };
const ADAPTER = 'DynamoGraphDeploymentScalingAdapter';
const withAdapter = (fields = {}) => beta([frontend(), worker({ scalingAdapter: {}, ...fields })]);
const scalable = (fields = {}) => dgd({ component: { scalingAdapter: {} }, ...fields });
const hpa = (kind, name) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: { name: 'hpa', namespace: 'llm' },
  spec: { scaleTargetRef: { kind, name } },
});

describe('autoscaling', () => {
  it('restarts and rescales nothing when it is turned on', () => {
    const folder = recordedFolder({ 'graph.yaml': dgd({ replicas: 6 }) });
    const before = workersIn(render(folder));
    writeFiles(folder, { 'wavegate.yaml': 'autoscaling: {max: 8}', 'graph.yaml': scalable({ replicas: 1 }) });
    const project = load(folder);
    const { verdict, notes } = planGraph(project, project.graphs[0]);
    assert.deepEqual([workersIn(render(folder)), verdict], [before, 'unchanged']);
    assertOne(notes, /worker is the autoscaler's, from 1 to 8\. At its most \(worker 8\), a rollout peaks at 10 GPUs/);
  });

  it('renders nothing in place of a DGD that the operator may run, whether or not it is recorded', () => {
    for (const make of [tempFolder, recordedFolder]) {
      const folder = make({ 'graph.yaml': scalable() });
      assert.ok(render(folder).some(({ kind }) => kind === 'DynamoGraphDeployment'));
      writeFiles(folder, { 'wavegate.yaml': 'autoscaling: {max: 8}' });
      assert.throws(() => render(folder), /adopt/);
    }
  });

  it('leaves the count of a new frontend out, only where an autoscaler aims at it', () => {
    const aimed = object('HorizontalPodAutoscaler', 'hpa', {
      apiVersion: 'autoscaling/v2',
      spec: { scaleTargetRef: { kind: 'Deployment', name: 'chat-frontend' } },
    });
    const countWith = (files) =>
      render(recordedFolder({ 'graph.yaml': dgd(), 'wavegate.yaml': 'autoscaling: {max: 8}', ...files })).find(
        ({ kind, metadata }) => kind === 'Deployment' && metadata.name === 'chat-frontend',
      ).spec.replicas;
    assert.deepEqual([countWith({}), countWith({ 'hpa.yaml': aimed })], [1, undefined]);
  });

  const ERRORS: Record<string, [string, string, RegExp]> = {
    'no max': ['autoscaling: {min: 1}', scalable(), /wavegate.yaml:1.*autoscaling.max/],
    'min above max': ['version: 1\nautoscaling: {min: 5, max: 2}', scalable(), /wavegate.yaml:2.*is above max/],
    'budgets that round to nothing at the least count': [
      'autoscaling: {max: 8}',
      scalable({ replicas: 4, annotations: { [SURGE]: '0' } }),
      /wavegate.yaml:1.*with chat scaled to 1, no rollout can keep these budgets: raise/,
    ],
    'an adapter in the source': [
      'autoscaling: {max: 8}',
      `${scalable()}---\n${object(ADAPTER, 'chat-worker', { apiVersion: 'nvidia.com/v1beta1' })}`,
      /graph.yaml:\d+.*`advance` makes this adapter/,
    ],
  };
  for (const [title, [config, source, message]] of Object.entries(ERRORS))
    it(`refuses ${title}`, () =>
      assert.throws(() => load(tempFolder({ 'wavegate.yaml': config, 'graph.yaml': source })), message));

  const plain = beta([frontend(), worker()]);
  const WARNINGS: Record<string, [object[], object, RegExp | undefined]> = {
    "a worker's adapter": [[withAdapter(), hpa(ADAPTER, 'chat-worker')], ON, undefined],
    'an adapter that the worker lacks': [[plain, hpa(ADAPTER, 'chat-worker')], ON, /has no scalingAdapter: add one/],
    "a worker's Deployment": [
      [withAdapter(), hpa('Deployment', 'chat-worker')],
      ON,
      /aim at the \w+Adapter chat-worker/,
    ],
    'a frontend whose count is rendered': [[plain, hpa('Deployment', 'chat-frontend')], {}, /set autoscaling/],
    'a frontend whose count is not': [[plain, hpa('Deployment', 'chat-frontend')], ON, undefined],
    'a DCD that is not rendered': [[plain, hpa('DynamoComponentDeployment', 'chat-frontend')], ON, /not rendered as/],
    'the DGD': [[plain, hpa('DynamoGraphDeployment', 'chat')], ON, /a whole graph/],
    "the operator's Deployment": [[plain, hpa('Deployment', 'chat-frontend')], { target: 'operator' }, /sets back/],
    'an adapter beside a count in the DGD': [
      [withAdapter({ replicas: 2 })],
      { target: 'operator' },
      /replicas.*remove it/,
    ],
  };
  for (const [title, [documents, config, warning]] of Object.entries(WARNINGS)) {
    it(`${warning ? 'warns' : 'says nothing'} of an autoscaler on ${title}`, () => {
      const about = compile(documents, config).warnings.filter((line) => /aims at|adapter/i.test(line));
      if (warning) assertOne(about, warning);
      else assert.deepEqual(about, []);
    });
  }

  it('leaves a graph with a planner to the operator', () => {
    const graph = beta([
      frontend(),
      worker({ scalingAdapter: {} }),
      { ...frontend(), name: 'Planner', type: 'planner' },
    ]);
    assert.deepEqual(
      [compile(withAdapter(), ON), compile(graph, ON)].map(({ graphs }) => graphs[0].target),
      ['native', 'operator'],
    );
  });
});
