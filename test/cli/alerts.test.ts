import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, run, tempFolder, wavegate } from '../support/cli.js';
import { containerOf, find, installed } from '../support/installed.js';

const hasPromtool = spawnSync('promtool', ['--version']).status === 0;
const JOB = 'job="argocd/wavegate-advance"';
const CHAT = 'namespace="llm",graph="chat",group="prod"';
const state = (name, reason, pod = 'a') => `graph_state{${CHAT},state="${name}",reason="${reason}",pod="${pod}"}`;
const role = (kind) => `role_${kind}_replicas{${CHAT},role="decode"}`;
const PASSING = { 'last_pass_timestamp_seconds{}': '0+60x300' };

/** Series by the minute, and the one alert that fires at each of some minutes, if any. */
const CASES: [Record<string, string>, Record<number, string>][] = [
  [
    { [state('done', '')]: '1x300', [role('floor')]: '2x300', [role('serving')]: '2x300', 'broken_folders{}': '0x300' },
    { 20: '', 290: '' },
  ],
  [
    { [state('stalled', 'PodsStarting')]: '1x2 stale', [state('stalled', 'PodsFailing')]: '_x3 1x6 stale' },
    { 4: '', 6: 'GraphStalled', 12: '' },
  ],
  [
    { [role('floor')]: '2x40', [role('serving')]: '1x20 3x20' },
    { 14: '', 16: 'BelowFloor', 23: '' },
  ],
  [
    {
      [state('paused', 'AwaitingPromotion')]: '1x100 stale',
      [state('paused', 'AwaitingPromotion', 'b')]: '_x103 1x150 stale',
    },
    { 235: '', 245: 'AwaitingPromotion', 265: '' },
  ],
  [{ [state('paused', 'Paused')]: '1x300' }, { 290: '' }],
  [{ 'broken_folders{}': '1x15 0x5' }, { 9: '', 11: 'BrokenFolders', 18: '' }],
  [{ 'last_pass_timestamp_seconds{}': '0x20 1260+60x9' }, { 14: '', 17: 'NoRecentPass', 23: '' }],
  [{ 'last_pass_timestamp_seconds{}': '0+60x5 stale _x20 1620+60x9' }, { 14: '', 18: 'AdvanceAbsent', 29: '' }],
];

const promtoolCase = ([series, firing]: (typeof CASES)[number]) => ({
  interval: '1m',
  input_series: Object.entries({ ...PASSING, ...series }).map(([name, values]) => ({
    series: `wavegate_${name.replace('{', `{${JOB},`)}`,
    values,
  })),
  promql_expr_test: Object.entries(firing).map(([minute, name]) => ({
    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
    eval_time: `${minute}m`,
    exp_samples: name ? [{ labels: `{alertname="Wavegate${name}"}`, value: 1 }] : [],
  })),
});

/** As a scrape without `honor_labels` stores it. */
const RENAMED = {
  interval: '1m',
  input_series: [
    {
      series: `wavegate_graph_state{${JOB},namespace="argocd",exported_namespace="llm",graph="chat",state="stalled"}`,
      values: '1x9',
    },
  ],
  alert_rule_test: [
    {
      eval_time: '6m',
      alertname: 'WavegateGraphStalled',
      exp_alerts: [
        {
          exp_labels: {
            job: 'argocd/wavegate-advance',
            namespace: 'argocd',
            exported_namespace: 'llm',
            graph: 'chat',
            severity: 'warning',
          },
          exp_annotations: { summary: 'llm/chat needs a person. "wavegate status" says why.' },
        },
      ],
    },
  ],
};

describe('install --alerts', () => {
  const rulesOf = {
    plain: async () => (await wavegate(['install', '--alerts', 'plain'])).stdout,
    operator: async () => JSON.stringify((await installed('--alerts', 'operator'))[1].spec),
  };
  for (const [form, rules] of Object.entries(rulesOf)) {
    (hasPromtool ? it : it.skip)(`${form} fires each alert in time, and no sooner or longer (promtool)`, async () => {
      const tests = { rule_files: ['rules.yaml'], tests: [...CASES.map(promtoolCase), RENAMED] };
      const cwd = tempFolder({ 'rules.yaml': await rules(), 'tests.yaml': JSON.stringify(tests) });
      const { code, stdout, stderr } = await run('promtool', ['test', 'rules', 'tests.yaml'], { cwd });
      assert.equal(code, 0, stdout + stderr);
    });
  }

  it('asks only for metrics that advance has, and scrapes its pod', async () => {
    const [{ spec: monitor }, rule] = await installed('--alerts', 'operator', '--name', 'ml');
    const source = readFileSync(join(PROJECT, 'plugin/controller/metrics.ts'), 'utf8');
    for (const name of JSON.stringify(rule).match(/(?<=wavegate_)\w+/g)!) assert.ok(source.includes(`'${name}'`), name);
    const objects = await installed('--repo', 'https://git.example.com/a.git', '--name', 'ml');
    const { metadata, spec } = find(objects, 'Deployment', 'ml-advance').spec.template;
    assert.deepEqual(monitor.selector.matchLabels, metadata.labels);
    assert.equal(monitor.podMetricsEndpoints[0].port, spec.containers[0].ports[0].name);
  });
});

describe('install --notify', () => {
  it("passes advance its Secret's key, and asks for that key", async () => {
    const flags = ['--repo', 'https://git.example.com/a.git', '--notify'];
    const { args } = containerOf(await installed(...flags), 'wavegate-advance', { notifyUrl: 'the URL' });
    const file = args.find((arg) => arg.startsWith('--notify-url-file=')).split('=')[1];
    assert.equal(readFileSync(file, 'utf8'), 'the URL');
    assert.match((await wavegate(['install', ...flags])).stderr, /wavegate-advance, with the keys .*notifyUrl/);
  });

  it('is refused without --repo, as --notify-url-file is without --push', async () => {
    assert.match((await wavegate(['install', '--notify'])).stderr, /^error: --notify: .*--repo/);
    assert.match((await wavegate(['advance', '--notify-url-file', 'url'])).stderr, /^error: .* needs --push/);
  });
});
