import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { formatDiagnostic } from '../../../../generators/base/diagnostics.js';
import * as library from '../../../../generators/index.js';
import { graphYaml } from '../../../support/graph-yaml.js';
import { dgd, load } from '../../../support/folder.js';
import { tempFolder } from '../../../support/cli.js';
import { configMap, read } from '../../../support/samples.js';

const ALPHA = graphYaml('chat');
const SURGE = 'nvidia.com/deployment-rolling-update-max-surge';
const open = (graph, settings = '') => load(tempFolder({ 'graph.yaml': graph, 'wavegate.yaml': settings }));
const warningsOf = (graph, settings?) => open(graph, settings).warnings.map(formatDiagnostic);
const fingerprintOf = (graph) => open(graph).graphs[0].source!.fingerprint;
const inLibrary = (graph, settings = '{}') =>
  library.render({ documents: [parse(graph)], config: parse(settings) as any });
const withLine = (after, line) => ALPHA.replace(after, `${after}\n${line}`);

describe('a field with no value', () => {
  for (const blank of ['', 'null', '~', '""']) {
    it(`is an error in namespace: ${blank}`, () => {
      const settings = `version: 1\nnamespace: ${blank}\n`;
      const advice = 'namespace: has no value: name the namespace, or remove the line';
      assert.throws(() => open(ALPHA, settings), { message: `wavegate.yaml:2: ${advice} to use "default"` });
      assert.throws(() => inLibrary(ALPHA, settings), { message: `config: ${advice} to use "default"` });
      const graph = withLine('name: chat', `  namespace: ${blank}`);
      const fault = `metadata.${advice} to use that of wavegate.yaml`;
      assert.throws(() => open(graph), { message: `graph.yaml:5: ${fault}` });
      assert.throws(() => inLibrary(graph), { message: `documents[0]: ${fault}` });
    });
  }

  for (const blank of ['', 'null', '~']) {
    it(`is an error in replicas: ${blank}`, () => {
      const [alpha, beta] = [ALPHA, dgd()].map((text) => text.replace('replicas: 2', `replicas: ${blank}`));
      const advice = 'replicas: has no value: give the count, or remove the line to run 1';
      assert.throws(() => open(alpha), { message: `graph.yaml:13: spec.services.worker.${advice}` });
      assert.throws(() => inLibrary(beta), { message: `documents[0]: spec.components[1].${advice}` });
    });
  }

  for (const [key, outcome] of [
    ['target', '"native" is used'],
    ['soakSeconds', '30 is used'],
    ['onDelete', '"retain" is used'],
    ['gpuBudget', 'GPUs have no limit'],
  ]) {
    it(`is a warning in the setting ${key}`, () => {
      const warning = `${key}: has no value, so ${outcome}: give one, or remove the line`;
      assert.deepEqual(warningsOf(ALPHA, `version: 1\n${key}:\n`), [`wavegate.yaml:2: ${warning}`]);
      assert.deepEqual(inLibrary(ALPHA, `${key}:`).warnings, [`config: ${warning}`]);
    });
  }

  it("is a warning in a recipe's gate and criteria, and in a variable", () => {
    const { warnings, faults } = read({ 'wavegate.yaml': 'recipe:\n  workloadGate:\n  criteria: {os: }\nenv: {A: }' });
    assert.deepEqual(faults, []);
    assert.match(
      warnings.join('\n'),
      /^wavegate.yaml:2: recipe.workloadGate: .*operator's default taint.*\n.*:3: recipe.criteria.os: .*\n.*:4: env.A: /,
    );
  });

  for (const [blank, absent, warning] of [
    [
      withLine('replicas: 2', '      multinode: {nodeCount: }'),
      withLine('replicas: 2', '      multinode: {}'),
      /^graph.yaml:14: spec.services.worker.multinode.nodeCount: has no value, so 2 is used/,
    ],
    [
      ALPHA.replace('gpu: "1"', 'gpu: '),
      ALPHA.replace('gpu: "1"', ''),
      /^graph.yaml:15: .*limits.gpu: has no value, so none is asked for/,
    ],
    [withLine('replicas: 2', `      annotations: {${SURGE}: }`), ALPHA, /^graph.yaml:14: .*max-surge"\]: .* "25%"/],
    [
      withLine('name: chat', '  annotations: {wavegate.dev/target: }'),
      ALPHA,
      /^graph.yaml:5: .*target of wavegate.yaml/,
    ],
    [withLine('replicas: 2', '      envFromSecret:'), ALPHA, /^graph.yaml:14: .*envFromSecret: .* it is left out/],
    [`${ALPHA}---\n${configMap('a').replace('name: a', 'name: a\n  namespace:')}`, ALPHA, /metadata.namespace: has no/],
  ] as const) {
    it(`is read as absent, with the warning ${warning}`, () => {
      assert.match(warningsOf(blank)[0], warning);
      assert.equal(fingerprintOf(blank), fingerprintOf(absent));
    });
  }

  it('is silent in a mapping or a list', () => {
    const graph = withLine('replicas: 2', '      envs:\n      annotations:\n      sharedMemory:');
    const settings = 'env:\n  # A: b\nimagePullSecrets:\n';
    assert.deepEqual(warningsOf(graph.replace('gpu: "1"', 'gpu: "1", custom: '), settings), []);
    assert.deepEqual(inLibrary(graph, settings).warnings, []);
    assert.deepEqual(read({ 'wavegate.yaml': 'recipe:\n  set:\n  argocd: {destination: }\n  flux:' }).warnings, []);
  });
});
