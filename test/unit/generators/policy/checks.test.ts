import assert from 'node:assert/strict';
import { RolloutConfig } from '../../../../generators/config/rollout-config.js';
import { failedChecks, resultsOf } from '../../../../generators/policy/checks.js';
import { withSample } from '../../../../generators/policy/measurement.js';
import { readWorkerMetrics } from '../../../../generators/policy/worker-metrics.js';
import { metricsText } from '../../../support/dynamo-answers.js';

describe("a worker's metrics", () => {
  for (const engine of ['vllm', 'sglang', 'trtllm']) {
    it(`are read from ${engine}, whatever its label values hold`, () => {
      const model = '} 9\ndynamo_endpoint="generate" {';
      assert.deepEqual(readWorkerMetrics(metricsText(10, { engine, raised: 2, model })), {
        counters: { requests: 10, failed: 2, ttftSum: 2, ttftCount: 8, itlSum: 2.5, itlCount: 80 },
        hasEngine: true,
      });
    });
  }

  it("count Dynamo's errors as failures, but not a client that hangs up", () => {
    const failedWith = (raised, name, label = '') =>
      readWorkerMetrics(`${metricsText(10, { raised })}dynamo_component_${name}{dynamo_endpoint="generate"${label}} 3`)!
        .counters.failed;
    assert.equal(failedWith(0, 'errors_total', ',error_type="generate"'), 3);
    assert.equal(failedWith(0, 'errors_total', ',error_type="publish_response"'), 0);
    assert.equal(failedWith(3, 'cancellation_total'), 0);
  });

  it('are nothing if they are garbage, or a count is not one', () => {
    const spoilt = ['NaN', '+Inf', '-1', 'x'].map((value) =>
      metricsText(4).replace(/(?<=token_seconds_sum.*) 1$/m, ` ${value}`),
    );
    for (const text of ['', '<html>', 'up 1\n', ...spoilt]) assert.equal(readWorkerMetrics(text), undefined, text);
  });
});

describe('comparisons', () => {
  const settings = RolloutConfig.parse({
    steps: [{ replicas: 1 }],
    checks: [
      { compare: 'errors', maxIncrease: 0.01 },
      { compare: 'ttft', maxRatio: 1.5 },
      { compare: 'itl', maxRatio: 1.5 },
    ],
  });

  /** Each sample, a second after the last, has the text of each pod. A pod's name is its side and its role. */
  const measure = (samples, warmUpMs = 0) =>
    samples.reduce((earlier, pods, at) => {
      const workers = Object.entries<string>(pods).map(([name, text]) => {
        const [[side, role = 'worker'], value] = [name.replace(/\d/, '').split(' '), readWorkerMetrics(text)];
        return { name, side, role, isPrefill: role === 'prefill', answer: value ? { value } : { problem: 'garbage' } };
      });
      return withSample(earlier, { key: '', warmUpMs } as any, { at: at * 1000, workers, queries: [] } as any);
    }, undefined);
  const m = metricsText;
  const [start, old] = [{ old: m(0), new: m(0) }, m(1000)];
  const bare = (requests) => m(requests).replace(/^vllm.*\n/gm, '');

  const REFUSED = 'dynamo_component_errors_total{dynamo_endpoint="generate",error_type="generate"}';

  /** The verdicts on errors, ttft and itl, and the samples. */
  const CASES: Record<string, [string, object[], number?]> = {
    'equal workers, at minRequests': ['pass pass pass', [start, { old, new: m(100) }]],
    'workers at the limit': ['pass pass pass', [start, { old, new: m(1000, { ttft: 0.375, raised: 10 }) }]],
    'a late first token': ['pass fail pass', [start, { old, new: m(100, { ttft: 0.38 }) }]],
    'slow tokens': ['pass pass fail', [start, { old, new: m(100, { itl: 0.125 }) }]],
    'failing requests': ['fail pass pass', [start, { old, new: m(100, { raised: 10 }) }]],
    'requests that all fail': ['fail none none', [start, { old, new: m(100, { raised: 100 }) }]],
    'more errors by chance': ['none pass pass', [start, { old: m(100, { raised: 2 }), new: m(100, { raised: 5 }) }]],
    'too few new requests': ['none none none', [start, { old, new: m(99) }]],
    'too few old requests': ['none none none', [start, { old: m(99), new: old }]],
    'requests from before the window': [
      'none none none',
      [
        { old, new: old },
        { old, new: old },
      ],
    ],
    'no old worker': ['none none none', [{ new: m(0) }, { new: old }]],
    'no worker at all': ['none none none', [{}, {}]],
    garbage: ['none none none', [start, { old, new: 'NaN' }]],
    'no engine on the new side': [
      'none none none',
      [
        { ...start, new: bare(0) },
        { old, new: bare(1000) },
      ],
    ],
    'a sound role with no engine, beside equal workers': [
      'pass pass pass',
      [
        { ...start, 'old encode': bare(0), 'new encode': bare(0) },
        { old, new: old, 'old encode': bare(1000), 'new encode': bare(1000) },
      ],
    ],
    'a failing role with no engine, beside equal workers': [
      'pass fail pass pass',
      [
        { ...start, 'old encode': bare(0), 'new encode': bare(0) },
        { old, new: old, 'old encode': bare(1000), 'new encode': `${bare(1000)}${REFUSED} 500\n` },
      ],
    ],
    'no engine on either side': [
      'none none none',
      [
        { old: bare(0), new: bare(0) },
        { old: bare(1000), new: bare(1000) },
      ],
    ],
    'a cold start within the warm-up': [
      'pass pass pass',
      [start, { old, new: m(100, { ttft: 4 }) }, { old: m(2000), new: m(200, { ttft: 2.125 }) }],
      1000,
    ],
    'a slow pod that restarts': [
      'pass pass fail',
      [
        { ...start, new: m(5000) },
        { old, new: m(5060, { itl: 0.033 }) },
        { old, new: m(60, { itl: 0.125 }) },
      ],
    ],
    'a slow pod that restarts, and soon has served more than before': [
      'pass pass fail',
      [
        { ...start, new: m(50, { itl: 1 }) },
        { old, new: m(200, { itl: 0.125 }) },
      ],
    ],
    'a pod that joins with a past': ['none none none', [start, { old, new: m(1), new2: m(5000) }]],
    'a slow pod that has left': ['pass pass fail', [start, { old, new: m(100, { itl: 1 }) }, { old, new2: m(0) }]],
    'a pod that missed a sample': ['pass pass pass', [start, { old, new: '' }, { old, new: m(100) }]],
    'a renamed role': [
      'pass pass pass',
      [
        { old: m(0), 'new main': m(0) },
        { old, 'new main': old },
      ],
    ],
    'slow prefill, which has no itl, beside equal decode': [
      'pass pass pass fail pass',
      [
        { ...start, 'old prefill': m(0), 'new prefill': m(0) },
        { old, new: old, 'old prefill': old, 'new prefill': m(1000, { ttft: 1 }) },
      ],
    ],
  };
  for (const [title, [verdicts, samples, warmUpMs]] of Object.entries(CASES)) {
    it(`give "${verdicts}" for ${title}`, () => {
      const results = resultsOf(settings, measure(samples, warmUpMs).readings.at(-1));
      assert.equal(results.map(({ verdict }) => verdict).join(' '), verdicts);
    });
  }

  it('fail a canary only on three readings in a row', () => {
    const slow = { old, new: m(100, { itl: 1 }) };
    const failures = [2, 3].map((count) => failedChecks(settings, measure([start, ...Array(count).fill(slow)])).length);
    assert.deepEqual(failures, [0, 1]);
  });
});
