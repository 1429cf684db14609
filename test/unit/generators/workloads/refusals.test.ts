import assert from 'node:assert/strict';
import { assertOne, beta, compile, frontend, render, worker } from '../../../support/graphs.js';

describe("what a target's controller would refuse", () => {
  for (const [fields, said] of [
    [{ pod: { topologySpreadConstraints: [{ maxSkew: 1 }] } }, /topologySpreadConstraints: Grove refuses/],
    [{ pod: { nodeName: 'gpu-1' } }, /nodeName: Grove refuses/],
    [{ main: { env: [{ name: '4BIT', value: '1' }] } }, /Grove refuses the variable name "4BIT"/],
  ] as const) {
    it(`is an error on Grove, and only for its pods: ${said.source}`, () => {
      assertOne(compile(beta([worker(fields)]), { target: 'grove' }).errors, said);
      assert.deepEqual(compile(beta([worker(fields)])).errors, []);
      assert.deepEqual(compile(beta([frontend(fields), worker()]), { target: 'grove' }).errors, []);
    });
  }

  it('is a warning for a DGD with no runtime version, which the operator may already run', () => {
    const graph = beta([worker({ main: { image: 'runtime:latest' } })]);
    const said = /operator, from 1.4 on, refuses .* set runtimeVersionOverride on Worker/;
    assertOne(render(graph, { target: 'operator' }).warnings, said);
  });

  it('is a warning for a namespace that the operator ignores', () => {
    const graph = beta([worker()], {}, { namespace: 'ci-ephemeral' });
    for (const target of ['dcd', 'operator']) assertOne(render(graph, { target }).warnings, /ignores a namespace/);
    assert.deepEqual(render(graph).warnings, []);
  });

  it("leaves a frontend's DCD no empty mapping for the API to drop", () => {
    const { shared } = render(beta([frontend(), worker()]), { target: 'dcd' });
    assert.deepEqual(Object.keys(shared.at(-1).spec.podTemplate), ['spec']);
  });
});
