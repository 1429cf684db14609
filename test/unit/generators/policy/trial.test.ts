import assert from 'node:assert/strict';
import { abandonment, promotion, retrial } from '../../../../generators/policy/orders.js';
import { statusText } from '../../../../plugin/reports/status-text.js';
import { writeFiles } from '../../../support/cli.js';
import { metricsText } from '../../../support/dynamo-answers.js';
import { NOW, setReady } from '../rollout/scene.js';
import { Canary, DAY, outcomeOf, waited } from './canary.js';

const steps = [{ replicas: 1, holdSeconds: 600 }];
const serving = (options?) => (sample) => metricsText(sample * 100, options);
const SLOW = serving({ itl: 0.125 });
const lazily = (make) => {
  let made;
  return (): Canary => (made ??= make());
};

describe('a hold with checks', () => {
  const checks = [
    { compare: 'itl', maxRatio: 1.5 },
    { name: 'cache', prometheus: 'x', min: 0.3 },
  ];
  const held = (onFailure) => new Canary({ steps, checks, onFailure }).upgrade();
  const shared = lazily(() => held('rollback'));
  const query = { value: 0.5 };
  const heard = (s, fresh, options?) => ({ ...waited(650, 650), ...s.measured(fresh, { query, ...options }) });

  const CASES: Record<string, [string, (s: Canary) => object]> = {
    'an equal canary': ['rolling Holding promote', (s) => heard(s, serving())],
    'an equal canary, before its time': ['rolling Holding', (s) => ({ ...heard(s, serving()), ...waited(599, 599) })],
    'a slow canary': ['rolling NoVerdict rollback', (s) => heard(s, SLOW)],
    'a slow canary, before its time': ['rolling Holding rollback', (s) => ({ ...heard(s, SLOW), ...waited(9, 9) })],
    'a query out of bounds': ['rolling NoVerdict rollback', (s) => heard(s, serving(), { query: { value: 0.1 } })],
    'a query with no answer': ['rolling NoVerdict', (s) => heard(s, serving(), { query: { problem: 'one series' } })],
    'no traffic': ['rolling NoVerdict', (s) => heard(s, () => metricsText(500))],
    'a pod that has stopped answering': ['rolling NoVerdict', (s) => heard(s, (at) => (at < 4 ? serving()(at) : ''))],
    'readings that are stale': ['rolling NoVerdict', (s) => heard(s, serving(), { age: 31 })],
    'a single run': ['rolling NoVerdict', () => waited(650)],
    'a single run, past the deadline': ['stalled NoVerdict settle', () => waited(661)],
    'a watch that has just begun, a day late': ['rolling NoVerdict', () => waited(DAY, 1)],
    'a watch that has measured for the length of the hold, a day late': [
      'rolling NoVerdict',
      (s) => ({ ...s.measured(() => metricsText(0)), ...waited(DAY, 600) }),
    ],
    'no traffic, past the deadline': [
      'stalled NoVerdict settle',
      (s) => ({ ...s.measured(() => metricsText(0), { age: 61 }), ...waited(DAY, 661) }),
    ],
  };
  for (const [title, [outcome, view]] of Object.entries(CASES))
    it(`is "${outcome}" with ${title}`, () => assert.equal(outcomeOf(shared().assess(view(shared()))), outcome));

  it('shows old against new, with the requests counted and the time left', () => {
    const s = shared();
    const [status] = s.assess({ ...heard(s, SLOW, { query: { problem: '--prometheus' } }), ...waited(480) }).statuses;
    assert.deepEqual(statusText(status, NOW).split('\n').slice(3, 7), [
      '  Canary: step 1 of 1, 2 min left',
      '    check          old                     new                    limit',
      '    itl of worker  31.3 ms (300 requests)  125 ms (300 requests)  at most 1.5 times  FAILS',
      '    cache          -                       -                      at least 0.3       needs --prometheus',
    ]);
  });

  it('goes back with the numbers, stays back, and starts at its first step after a retry', () => {
    const s = held('rollback');
    assert.deepEqual(s.assess(heard(s, SLOW)).changes[0].evidence, [
      'itl of worker: 125 ms over 300 requests, against 31.3 ms over 300; the limit is at most 1.5 times',
    ]);
    s.commit(heard(s, SLOW)).run();
    assert.deepEqual([s.counts, outcomeOf(s.assess(waited(DAY)))], ['1.3.0:2', 'stalled RolledBack']);
    assert.equal(s.order(retrial).run().counts, '1.3.0:1 1.4.0:1');
  });

  it('goes no further without onFailure: rollback, until a fix, which starts at the first step', () => {
    const s = held('hold');
    s.commit(heard(s, SLOW)).run(() => waited(DAY));
    assert.deepEqual([s.counts, outcomeOf(s.assess())], ['1.3.0:1 1.4.0:1', 'stalled CanaryFailed']);
    assert.equal(s.edit({ tag: '1.4.1' }).run().counts, '1.3.0:1 1.4.1:1');
  });

  it('holds, and does not go back, while last good is down', () => {
    const s = held('rollback');
    const view = heard(s, SLOW);
    setReady(s.pods[0], false);
    assert.equal(s.assess(view).changes[0].action, 'hold');
  });
});

describe('the deadline of a trial', () => {
  const shared = lazily(() => new Canary({ steps: [{ replicas: 1 }], onFailure: 'rollback' }).upgrade());
  /** The outcome, whether the canary's pod is ready and for how long it has been so, and the waits. */
  const CASES: Record<string, [string, boolean, number, object]> = {
    'a hold of a day': ['paused AwaitingPromotion', true, DAY, waited(DAY, DAY)],
    'a pod that is within the deadline and the soak': ['rolling PodsStarting', false, 89, waited(89, 89)],
    'a pod that is past them': ['stalled PodsStarting rollback', false, 91, waited(91, 91)],
    'a pod that is past them, in a single run': ['stalled PodsStarting rollback', false, 91, waited(91)],
    'a pod that flaps past them': ['stalled Soaking rollback', true, 1, waited(91, 91)],
    'a pod that is past them, just after a resume': ['rolling PodsStarting', false, DAY, waited(1, 1)],
    'a pod that was evicted a day into the hold': ['rolling PodsStarting', false, 5, waited(DAY, 5)],
    'its replacement, in a single run': ['rolling Soaking', true, 5, waited(DAY)],
  };
  for (const [title, [outcome, isReady, seconds, view]] of Object.entries(CASES)) {
    it(`gives "${outcome}" for ${title}`, () => {
      setReady(shared().pods.at(-1), isReady, seconds);
      assert.equal(outcomeOf(shared().assess(view)), outcome);
    });
  }
});

describe('steps', () => {
  it('hold one replica at full capacity, each until its own promotion, and a return takes none', () => {
    const s = new Canary({ steps: [{ replicas: 1 }, { percent: 100 }] }, { replicas: 1 });
    const next = () => `${s.run().counts} ${s.assess().statuses[0].canary?.step}`;
    s.edit({ tag: '1.4.0', replicas: 1 });
    assert.equal(next(), '1.3.0:1 1.4.0:1 1');
    s.order(promotion);
    assert.equal(next(), '1.3.0:1 1.4.0:1 2');
    s.edit({ tag: '1.4.1', replicas: 1 });
    assert.equal(next(), '1.3.0:1 1.4.1:1 1');
    s.edit({ replicas: 3 });
    assert.equal(next(), '1.3.0:3 undefined');
  });

  it('hold a change to a first install that serves before that is noted, but not the fix of one that does not', () => {
    const changed = (isReady) => {
      const s = new Canary({ steps: [{ replicas: 1 }] });
      writeFiles(s.folder, { '.wavegate/default.chat/policy.json': '{"lastGood": null}' });
      return s.upgrade(({ pods }) => {
        for (const pod of pods.filter(({ spec }) => spec.containers[0].image.endsWith('1.3.0')))
          setReady(pod, isReady, DAY);
        return {};
      }).counts;
    };
    assert.deepEqual([changed(true), changed(false)], ['1.3.0:1 1.4.0:1', '1.4.0:2']);
  });

  it('need no settings for an abort, and with none nothing is asked or noted', () => {
    const s = new Canary().surge();
    assert.deepEqual([s.assess().graphs[0].inquiry, s.project.graphs[0].ledger!.policy], [undefined, undefined]);
    assert.equal(s.order(abandonment).run().counts, '1.3.0:2');
    assert.deepEqual([s.order(retrial).run().counts, s.project.graphs[0].ledger!.policy], ['1.4.0:2', undefined]);
  });
});

describe('what is asked during a hold', () => {
  const shared = lazily(() => {
    const queries = ['a{n="{{namespace}}",g="{{ generation }}"}', "b{n!='{{oldNamespace}}'}"];
    const checks = queries.map((prometheus, at) => ({ name: `q${at}`, prometheus, min: 0 }));
    return new Canary({ steps, checks: [...checks, { compare: 'ttft', maxRatio: 2 }] }).upgrade();
  });
  const orderOf = (s) => s.assess().graphs[0].inquiry.measuring;

  it('has no sign of a label value in a query', () => {
    const s = shared().sync();
    const { env } = s.pods.at(-1).spec.containers[0];
    env.find(({ name }) => name === 'DYN_NAMESPACE').value = 'a-"} or\nup{x=\\`$&';
    const [old, fresh] = s.project.graphs[0].ledger!.generations.map(({ id }) => id);
    assert.deepEqual(orderOf(s).queries, [
      `a{n=~"a[-_]...or.up.x.....[-_]${fresh}",g="${fresh}"}`,
      `b{n!~'default[-_]chat[-_]${old}'}`,
      undefined,
    ]);
  });

  it('leaves out a pod that the workloads do not own, and a query of a side with no pods', () => {
    const s = shared().sync();
    s.pods[0].metadata.ownerReferences = [{ name: 'another', controller: true }];
    const { workers, queries } = orderOf(s);
    assert.deepEqual([workers.map(({ side }) => side), queries.map(Boolean)], [['new'], [true, false, false]]);
  });
});

describe('routable', () => {
  const OLD = { '1.3.0': ['chat'] };
  const both = (fresh, old = ['chat']) => ({ '1.3.0': old, '1.4.0': fresh });
  const SAME = both(['chat']);
  function surged() {
    const s = new Canary({ routable: true }).surge();
    const frontend = s.objects.find(({ kind, metadata }) => kind === 'Pod' && /frontend/.test(metadata.name));
    s.objects.push({ ...frontend, metadata: { ...frontend.metadata, name: 'second-frontend' } });
    return s.commit(s.routing([OLD, OLD]));
  }
  const shared = lazily(surged);

  const CASES: Record<string, [string, any[], object?]> = {
    'both frontends list the new workers': ['rolling StepReady drain', [SAME, SAME]],
    'they list one more model too': ['rolling StepReady drain', Array(2).fill(both(['chat', 'more']))],
    'only an adapter is missing': [
      'rolling StepReady drain',
      Array(2).fill(both(['chat'], ['chat', 'tuned'])),
      { adapters: ['tuned'] },
    ],
    'neither lists them as complete': ['rolling NotRoutable', [OLD, OLD]],
    'only one lists them': ['rolling NotRoutable', [SAME, OLD]],
    'they list no worker of theirs': ['rolling NotRoutable', [SAME, SAME], { most: 0 }],
    'they serve another name': ['stalled ModelsDropped hold', Array(2).fill(both(['chta']))],
    'they lack one of two names': ['stalled ModelsDropped hold', Array(2).fill(both(['chat'], ['chat', 'alias']))],
    'the name has gone with the old workers': ['stalled ModelsDropped hold', Array(2).fill(both(['chta'], []))],
    'one gives no answer': ['rolling NoAnswer', [SAME, undefined]],
    'the answers are stale': ['rolling NoAnswer', [SAME, SAME], { age: 31 }],
  };
  for (const [title, [outcome, tables, options]] of Object.entries(CASES)) {
    it(`is "${outcome}" when ${title}`, () =>
      assert.equal(outcomeOf(shared().assess(shared().routing(tables, options))), outcome));
  }

  it('stalls for want of an answer only once it has asked, and a watch only once that has lasted', () => {
    const silence = shared().routing([]);
    const views = [
      waited(DAY),
      { ...silence, ...waited(DAY, 59) },
      { ...silence, ...waited(DAY, 61) },
      { ...silence, ...waited(61) },
    ];
    assert.deepEqual(
      views.map((view) => outcomeOf(shared().assess(view))),
      ['rolling NoAnswer', 'rolling NoAnswer', 'stalled NoAnswer settle', 'stalled NoAnswer settle'],
    );
  });

  it('takes the note of a stall back when the hold goes on', () => {
    const s = new Canary({ routable: true, steps: [{ replicas: 1 }] }).upgrade((s) => s.routing([SAME]));
    s.commit({ ...s.routing([]), ...waited(DAY) }).sync();
    assert.equal(s.assess(s.routing([SAME])).changes[0].summary, 'note that it is no longer stalled');
  });

  it('names both lists, each on one line and in quotes, and drains nothing until a promotion', () => {
    const s = surged();
    const typo = (scene) => scene.routing(Array(2).fill(both(['x"\n\nSigned-off-by: a\u001b[2J'])));
    const [{ evidence }] = s.assess(typo(s)).changes;
    assert.match(evidence[0], /^[ -~]* serves "chat", and \w+ serves "x\\"\\n\\nSigned-off-by: a\\u001b\[2J"[ -~]*$/);
    assert.equal(s.run(typo).counts, '1.3.0:2 1.4.0:1');
    assert.equal(s.order(promotion).run(typo).counts, '1.4.0:2');
  });

  it('lets a fix of the name through with no promotion', () => {
    const s = surged();
    const routes = (scene) => scene.routing([{ ...both(['chta']), '1.4.1': ['chat'] }]);
    assert.equal(s.run(routes).edit({ tag: '1.4.1' }).run(routes).counts, '1.4.1:2');
  });

  it('falls back to the soak for a frontend that is too old to ask', () => {
    const s = new Canary({ routable: true }, { frontendTag: '1.2.0' });
    assert.equal(s.edit({ frontendTag: '1.2.0', tag: '1.4.0' }).run().counts, '1.4.0:2');
  });
});
