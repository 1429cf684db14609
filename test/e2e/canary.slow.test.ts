import assert from 'node:assert/strict';
import { join } from 'node:path';
import { git, tempFolder } from '../support/cli.js';
import { freePorts, startDaemon } from '../support/daemon.js';
import { metricsText, MISBEHAVIOURS, serve } from '../support/dynamo-answers.js';
import { ensurePrograms } from '../support/programs.js';
import { askPrometheus } from '../../plugin/cluster/prometheus.js';
import { decode } from './harness/graph-source.js';
import { POD } from './harness/kinds.js';
import { isReady } from './harness/pods.js';
import { scenario } from './harness/scenario.js';
import { order, saidAfter, statusAfter } from './harness/user.js';

/** With this, `advance` takes itself to run in the cluster, and asks each pod at its address. */
const IN_CLUSTER = { KUBERNETES_SERVICE_HOST: '127.0.0.1' };

const hasPods = (s, counts) =>
  s.until(`the pods ${JSON.stringify(counts)}`, () =>
    Object.entries(counts).every(([image, count]) => s.pods({ image }).length === count),
  );

const logged = (s, pattern) => s.until(`advance to say ${pattern}`, () => pattern.test(s.advance.output()));

/** A graph whose workers' port is that of a mock, which serves 100 requests between any two questions. */
async function askable(s, image, options?) {
  const answerWell = (response) => response.end(metricsText(mock.asked.length * 100, options));
  const mock = await serve(answerWell, s.signal);
  const main = { ports: [{ name: 'system', containerPort: mock.port }] };
  return { mock, answerWell, graph: decode(image, { replicas: 1, main }) };
}

/** Gives every pod the loopback address, and starts `advance` as if in the cluster. */
async function deployAskable(s, graphs, args: string[] = []) {
  s.world.onChange(s.namespace, s.signal, (pod) => {
    if (pod?.kind === POD.kind && pod.spec.nodeName && !pod.status.podIP)
      s.world.patch(pod, { status: { podIP: '127.0.0.1' } }, '/status').catch(() => {});
  });
  await s.commit(graphs, () => s.run(['init', s.path]));
  await s.advance.start({ env: IN_CLUSTER, args });
  await logged(s, /note the cluster/);
  await s.settled();
}

async function startPrometheus(signal, targets) {
  ensurePrograms({ 'prometheus=2.34.0': ['prometheus'] });
  const [port] = await freePorts(1);
  const jobs = [{ job_name: 'workers', scrape_interval: '500ms', static_configs: [{ targets }] }];
  const folder = tempFolder({ 'config.yaml': JSON.stringify({ scrape_configs: jobs }) });
  const flags = ['--config.file=config.yaml', `--web.listen-address=127.0.0.1:${port}`];
  const daemon = startDaemon('prometheus', flags, join(folder, 'log'), { cwd: folder, env: { GOMAXPROCS: '1' } });
  signal.addEventListener('abort', () => daemon.kill());
  return `http://127.0.0.1:${port}`;
}

describe('a canary', () => {
  const untilPromoted = { config: { rollout: { steps: [{ replicas: 1 }] } } };
  scenario('holds until promote, goes with abort, and comes again with retry', untilPromoted, async (s) => {
    await s.deploy(decode('a', { replicas: 2 }));
    await saidAfter(s, () => s.edit(decode('b', { replicas: 2 })), /AwaitingPromotion/);
    await hasPods(s, { a: 1, b: 1 });

    const { code } = await statusAfter(s, () => order(s, 'abort'), 'RolledBack');
    assert.equal(code, 1);
    await hasPods(s, { a: 2, b: 0 });

    await saidAfter(s, () => order(s, 'retry'), /AwaitingPromotion/);
    await hasPods(s, { a: 1, b: 1 });
    await order(s, 'promote');
    await s.settled();
  });

  const rollsBack = { config: { soakSeconds: 2, rollout: { onFailure: 'rollback' } } };
  scenario('that is never ready goes back at its deadline, without stalling first', rollsBack, async (s) => {
    await s.deploy(decode('a', { replicas: 1 }));
    // No subject need say so: a commit that takes several notes is named after the first.
    await s.until('A to be last good', async () => {
      const policy = await git(s.repository.remote, 'show', `main:${s.path}/.wavegate/${s.namespace}.llm/policy.json`);
      return JSON.parse(policy).lastGood;
    });
    const [{ metadata }] = s.pods();
    s.config.deadlineSeconds = 4;
    await s.edit(decode('stuck', { replicas: 1 }));
    await logged(s, /RolledBack/);
    assert.doesNotMatch(s.advance.output(), /stalled \(PodsStarting\)/);
    await hasPods(s, { a: 1, stuck: 0 });
    assert.equal(s.pods()[0].metadata.uid, metadata.uid);
    assert.match(
      await git(s.repository.remote, 'log', '--format=%B', '--grep=^wavegate: rollback'),
      /did not serve within 4 s, so back to \w+ .*\n- 0 of its 1 replicas serve \(PodsStarting\)\n/,
    );
  });

  scenario('is not needed without the settings, and nothing is asked of any pod', {}, async (s) => {
    const [a, b] = [await askable(s, 'a'), await askable(s, 'b')];
    const frontend = { replicas: 1, image: '1.4.0', main: { ports: [{ name: 'http', containerPort: a.mock.port }] } };
    await deployAskable(s, { llm: { ...a.graph, frontend } });
    await s.rollTo({ ...b.graph, frontend });
    assert.deepEqual([a.mock.asked, b.mock.asked], [[], []]);
    assert.doesNotMatch(await git(s.repository.remote, 'log', '--name-only'), /policy\.json/);
  });

  const checks = [{ compare: 'itl', maxRatio: 1.5 }];
  const compared = { config: { rollout: { steps: [{ replicas: 1, holdSeconds: 1 }], checks } } };
  scenario('whose pod misbehaves never passes, and holds no other graph back', compared, async (s) => {
    const [a, b, good] = [await askable(s, 'a'), await askable(s, 'b'), await askable(s, 'b')];
    await deployAskable(s, { llm: a.graph, other: a.graph });
    b.mock.answer = MISBEHAVIOURS.hangs[1];
    await s.commit({ llm: b.graph, other: good.graph });
    await logged(s, /promote \S+\/other: \w+ passes step 1 of 1/);
    for (const [problem, answer] of Object.values(MISBEHAVIOURS).reverse()) {
      b.mock.answer = answer;
      await logged(s, problem);
    }
    assert.doesNotMatch(s.advance.output(), /promote \S+\/llm|hush/);
    assert.deepEqual([s.pods({ image: 'a' }).filter(isReady).length, [...new Set(b.mock.asked)]], [1, ['/metrics']]);

    b.mock.answer = b.answerWell;
    await s.settled();
  });

  const query = { name: 'cache', prometheus: 'avg(cache_hits{dynamo_namespace="{{namespace}}"})', min: 0.3 };
  const queried = { steps: [{ replicas: 1, holdSeconds: 1 }], checks: [query], onFailure: 'rollback' };
  scenario('is judged by a real Prometheus', { config: { rollout: queried } }, async (s) => {
    let series = '';
    const exporter = await serve((response) => response.end(`# TYPE cache_hits gauge\n${series}`), s.signal);
    const url = await startPrometheus(s.signal, [`127.0.0.1:${exporter.port}`]);
    /** Dynamo's runtime writes the dashes of a namespace as underscores. */
    async function publish(image, value) {
      const { metadata } = await s.until('the canary', () => s.pods({ image })[0]);
      const scope = `${s.namespace}-llm-${metadata.labels['nvidia.com/dynamo-worker-hash']}`.replaceAll('-', '_');
      series += `cache_hits{dynamo_namespace="${scope}"} ${value}\n`;
    }
    await deployAskable(s, { llm: decode('a', { replicas: 1 }) }, ['--prometheus', url]);

    await s.edit(decode('b', { replicas: 1 }));
    await logged(s, /NoVerdict/);
    await publish('b', 0.125);
    await logged(s, /RolledBack[^]*cache: 0.125; the limit is at least 0.3/);
    await s.edit(decode('c', { replicas: 1 }));
    await publish('c', 0.5);
    await s.settled();

    const ANSWERS = {
      'scalar(max(cache_hits))': 0.5,
      'count(up{job!="a&b=c#d+"}) + 1': 2,
      cache_hits: 'one series, but the query gives 2',
      nothing: 'one series, but the query gives 0',
      'vector(0) / 0': 'a finite number',
      'vector(1) / 0': 'a finite number',
      'up[1m]': 'an answer from Prometheus, but its answer is not in the form expected',
      'avg(': 'an answer from Prometheus, but it answered HTTP 400',
    };
    for (const [text, expected] of Object.entries(ANSWERS)) {
      const { value, problem } = await askPrometheus({ url }, text, s.signal);
      assert.equal(value ?? problem, expected, text);
    }
  });
});
