import assert from 'node:assert/strict';
import { parse } from 'yaml';
import * as library from '../../../generators/index.js';
import { graphYaml } from '../../support/graph-yaml.js';

const { InputError, plan, render } = library;
const source = (options = {}, config = {}) => ({ documents: [parse(graphYaml('chat', options))], config });

describe('the library', () => {
  it('exports only what is documented', () =>
    assert.deepEqual(Object.keys(library), ['InputError', 'hash', 'plan', 'render']));

  it('plans a rollout, with its cause and its steps', () => {
    const [{ verdict, causes, steps, downtime }] = plan(source(), source({ tag: '1.3.1' }));
    assert.deepEqual([verdict, downtime], ['rollout', false]);
    assert.deepEqual(
      causes.map(({ after }) => after),
      ['registry.example.com/runtime:1.3.1'],
    );
    assert.deepEqual(
      [Math.min(...steps.map(({ serving }) => serving.worker)), Math.max(...steps.map(({ gpus }) => gpus))],
      [2, 3],
    );
  });

  it('tells the other verdicts apart', () => {
    const none = { documents: [] };
    const changes = [
      [source(), source()],
      [source(), source({ replicas: 3 })],
      [none, source()],
      [source(), none],
    ];
    assert.deepEqual(
      changes.map(([before, after]) => plan(before, after)[0].verdict),
      ['unchanged', 'rescale', 'install', 'remove'],
    );
  });

  it('throws every fault at once', () => {
    assert.throws(
      () => render({ documents: ['text', ...source({ replicas: -1 }).documents], config: { recipe: {} } as any }),
      (error) =>
        error instanceof InputError &&
        /^config: recipe: unknown.*\ndocuments\[0\]: .*\ndocuments\[1\]: spec.services.worker.replicas: /.test(
          error.message,
        ),
    );
    assert.throws(() => render({ documents: [] }), /holds no DynamoGraphDeployment/);
    assert.throws(() => plan(source(), source({ tag: '1.3.1' }, { gpuBudget: 2 })), /gpuBudget/);
  });
});
