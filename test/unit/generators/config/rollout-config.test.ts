import assert from 'node:assert/strict';
import { tempFolder } from '../../../support/cli.js';
import { dgd, load } from '../../../support/folder.js';

const loading = (lines, graph = {}) =>
  load(
    tempFolder({ 'wavegate.yaml': ['rollout:', ...lines].join('\n  '), 'graph.yaml': dgd({ replicas: 4, ...graph }) }),
  );
const steps = (...list) => ['steps:', ...list.map((step) => `- ${step}`)];
const check = (text) => ['steps: [{replicas: 1}]', 'checks:', `- ${text}`];
const query = (text, more = 'min: 0') => check(`{name: q, prometheus: '${text}', ${more}}`);
const TTFT = check('{compare: ttft, maxRatio: 2}');
const engine = (name, ...flags) => ({
  main: { command: ['python3', '-m', `dynamo.${name}`], args: ['--model-path', 'Qwen/Qwen3-8B', ...flags] },
});

describe('the rollout settings', () => {
  const FAULTS: [string[], RegExp, object?][] = [
    [steps('{replicas: 2}', '{replicas: 2}'), /^4: rollout.steps\[1\].replicas: steps must rise/],
    [steps('{percent: 50}', '{replicas: 3}', '{percent: 20}'), /^5: rollout.steps\[2\].percent: steps must rise/],
    [steps('{replicas: 2}', '{percent: 25}'), /^4: rollout.steps\[1\]: .* for worker of chat this comes to 1 after 2/],
    [steps('{holdSeconds: 5}'), /^3: rollout.steps\[0\]: give either replicas or percent/],
    [steps('{replicas: 0}'), /^3: rollout.steps\[0\].replicas: /],
    [steps('{percent: 50%}'), /^3: rollout.steps\[0\].percent: expected a number/],
    [steps('{replicas: 1, holdSeconds: .inf}'), /^3: .*holdSeconds/],
    [['routable: true', 'checks: [{compare: itl, maxRatio: 2}]'], /^3: rollout.checks: .* add a step/],
    [['onFailure: revert'], /^2: rollout.onFailure: .*"hold"\|"rollback"/],
    [check('{compare: latency, maxRatio: 2}'), /^4: rollout.checks\[0\].compare: .* write errors, ttft or itl$/],
    [check('{compare: errors, maxRatio: 2}'), /^4: .*compare: needs maxIncrease/],
    [check('{compare: errors, maxIncrease: 5}'), /^4: .*maxIncrease: /],
    [check('{compare: itl, maxRatio: 2, max: 1}'), /^4: .*max: does not go with compare: itl/],
    [check('{name: q}'), /^4: .* give either compare or prometheus/],
    [check('{name: q, prometheus: up}'), /^4: .* needs min or max/],
    [check('{name: "q\\nSigned-off-by", prometheus: up, min: 0}'), /^4: .*name: use at most 40 letters/],
    [query('up', 'min: 2, max: 1'), /^4: .*min: is above max/],
    [query('up{a="{{model}}"}'), /^4: .* unknown placeholder/],
    [query('up{a="b",job="{{namespace}}/x"}'), /^4: .* a namespace as a part of a label value/],
    [
      TTFT,
      /^4: .*compare: worker of chat publishes no vllm .* remove --disable-log/,
      engine('vllm', '--disable-log-stats'),
    ],
    [TTFT, /^4: .* add --enable-metrics/, engine('sglang')],
    [TTFT, /^4: .* add --publish-metrics/, engine('trtllm')],
  ];
  for (const [lines, fault, graph] of FAULTS) {
    it(`are refused, with the file and line, for ${lines.at(-1)}: ${fault.source.slice(-24)}`, () =>
      assert.throws(
        () => loading(lines, graph),
        ({ message }) => (assert.match(message.replace(/^wavegate\.yaml:/, ''), fault), true),
      ));
  }

  it('are accepted where the engine publishes its metrics, or none is compared', () => {
    const sound: [string[], object][] = [
      [TTFT, engine('vllm')],
      [TTFT, engine('sglang', '--enable-metrics')],
      [TTFT, engine('trtllm', '--publish-events-and-metrics')],
      [query('a{b="",c="{{namespace}}",d=~"{{oldNamespace}}.+",e="x{{generation}}"}'), engine('sglang')],
    ];
    for (const [lines, graph] of sound) assert.equal(loading(lines, graph).config.rollout!.checks.length, 1);
  });
});
