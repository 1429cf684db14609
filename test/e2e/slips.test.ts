import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shell } from '../support/cli.js';
import { advanceOnce, commitShell, podUids } from './fault-steps.js';
import { decode } from './harness/graph-source.js';
import { uidsOf } from './harness/pods.js';
import { scenario, series } from './harness/scenario.js';

const GRAPH = decode('a', { replicas: 2 });
const CHART = `printf 'apiVersion: v2\\nname: llm\\nversion: 1.0.0\\n' > Chart.yaml`;
const CONFIG_MAP = `printf 'apiVersion: v1\\nkind: ConfigMap\\nmetadata: {name: other}\\n'`;

/** By title: what is typed in the folder of a running graph, and what `advance` must then say. */
const SLIPS: Record<string, [string, RegExp]> = {
  'an emptied file': [': > llm.yaml', /llm.yaml was emptied.*SourceMissing/],
  "a move into a chart's templates": [
    `mkdir templates; mv llm.yaml templates; ${CHART}`,
    /warning: .*templates are not rendered[^]*templates is skipped.*SourceMissing/,
  ],
  'a deleted wavegate.yaml': ['rm wavegate.yaml', /wavegate.yaml was deleted.*SourceMissing/],
  'a namespace with no value': [`sed -i 's/^namespace:.*/namespace:/' wavegate.yaml`, /wavegate.yaml:2: namespace: /],
  'replicas with no value': [`sed -i 's/replicas: 2/replicas:/' llm.yaml`, /llm.yaml:\d+: \S+replicas: /],
  'an emptied wavegate.yaml': [': > wavegate.yaml', /lost its namespace.*SourceMissing/],
  'a graph that is commented out': [`sed -i 's/^/# /' llm.yaml`, /SourceMissing/],
  'a file that gains another ending': ['mv llm.yaml llm.yaml.bak', /llm.yaml.bak still seems to define it/],
  'a move to a hidden folder': ['mkdir .old; mv llm.yaml .old', /.old\/llm.yaml still seems to define it/],
  'a move to another folder, without the ledger': [
    'mkdir ../moved; mv llm.yaml ../moved; cp wavegate.yaml ../moved',
    /moved\/llm.yaml still seems to define it/,
  ],
  'a move to a chart elsewhere, under a templated name': [
    `mkdir -p ../../chart/templates; sed 's/name: llm$/name: {{ .Release.Name }}/' llm.yaml > ../../chart/templates/g.yaml; rm llm.yaml`,
    /added a DGD to chart\/templates\/g.yaml/,
  ],
  'a kustomization that leaves the graph out': [
    `${CONFIG_MAP} > other.yaml; echo 'resources: [other.yaml]' > kustomization.yaml`,
    /llm.yaml still seems to define it/,
  ],
  'a failed download': [`echo '404: Not Found' > llm.yaml`, /emptied or overwritten/],
  'a > in place of >>': [`${CONFIG_MAP} > llm.yaml`, /put ConfigMap\/other in its place/],
  'a file that is packed': ['gzip llm.yaml', /put \S+llm.yaml.gz in its place/],
  'a glob that takes all but the ledger': ['rm *', /wavegate.yaml was deleted/],
  'a link that leads nowhere': ['ln -sf missing.yaml llm.yaml', /llm.yaml: no such file/],
};

async function deployAndStop(s) {
  await s.deploy(GRAPH);
  await s.advance.stop();
  const pods = () => [podUids(s), uidsOf(s.pods({ role: 'frontend' }))];
  const [before, good] = [pods(), s.repository.head()];
  s.assertUntouched = async () => {
    await s.caughtUp();
    const deployments = (await s.objects()).filter(({ kind }) => kind === 'Deployment');
    assert.deepEqual(deployments.map(({ spec }) => spec.replicas).sort(), [1, 2]);
    assert.deepEqual(pods(), before);
  };
  s.restore = `git read-tree --reset -u ${good}; git commit --allow-empty --message=Restore`;
}

async function assertRefused(s, said, args = [s.path]) {
  const head = s.repository.head();
  const { code, stderr } = await s.run(['advance', ...args, '--push']);
  assert.match(stderr, said);
  assert.deepEqual([code, s.repository.head()], [2, head], stderr);
}

describe('a slip in the folder of a running graph takes no step and no pod', () => {
  const cases = Object.entries(SLIPS).map(([title, [script, said]]) => [
    title,
    async (s) => {
      await commitShell(s, `${s.restore}; ${script}`);
      await assertRefused(s, said);
      await s.assertUntouched();
    },
  ]);
  series({}, deployAndStop, {
    ...Object.fromEntries(cases),

    async 'a slip that is tidied up by deleting the empty file'(s) {
      await commitShell(s, `${s.restore}; : > llm.yaml`);
      await commitShell(s, 'rm llm.yaml');
      await assertRefused(s, /SourceMissing/);
    },

    async 'a move to a chart, in two commits that are pushed together'(s) {
      await commitShell(
        s,
        `${s.restore}; sed 's/name: llm$/name: {{ .Values.name }}/' llm.yaml > ../g.tpl; git rm llm.yaml; git commit -m Drop`,
      );
      await assertRefused(s, /added a DGD to apps\/g.tpl/);
    },

    async 'deleted settings, beside a DGD that names its namespace'(s) {
      await commitShell(s, `${s.restore}; sed -i 's/^  name: llm$/&\\n  namespace: ${s.namespace}/' llm.yaml`);
      await commitShell(s, 'rm wavegate.yaml');
      await assertRefused(s, /wavegate.yaml was deleted or emptied/);
      await s.assertUntouched();
    },

    async 'a move of which only the deletion is committed'(s) {
      await commitShell(s, s.restore);
      await shell('mv llm.yaml chat.yaml; git commit --all -m Move; git push', {
        cwd: join(s.repository.clone, s.path),
      });
      await assertRefused(s, /chat.yaml, which is not committed, still seems/);
      await commitShell(s, 'rm chat.yaml');
    },

    async "another folder's copy of the DGD, with no ledger"(s) {
      await commitShell(s, `${s.restore}; mkdir ../h; cp *.yaml ../h; sed -i 's/runtime:a/runtime:b/' ../h/llm.yaml`);
      await assertRefused(s, /It runs from apps\/llm.*CopiedLedger/, ['apps/h']);
    },

    async 'a ledger left behind, and a typo in the new folder, under --recursive'(s) {
      await commitShell(
        s,
        `${s.restore}; cp -r . ../h; rm llm.yaml wavegate.yaml; sed -i 's/replicas: 2/replicas: two/' ../h/llm.yaml`,
      );
      await assertRefused(s, /h\/llm.yaml:\d+[^]*both hold graph/, ['.', '--recursive']);
      await assertRefused(s, /SourceMissing/);
      await s.assertUntouched();
    },

    async 'a copy of the folder for the same namespace'(s) {
      await commitShell(s, `${s.restore}; cp -r . ../h; sed -i 's/runtime:a/runtime:b/' ../h/llm.yaml`);
      await assertRefused(s, /is a copy of the ledger in apps\/llm.*CopiedLedger/, ['apps/h']);
    },

    async 'after all of which the graph is done'(s) {
      await commitShell(s, s.restore);
      await s.assertUntouched();
      assert.match((await advanceOnce(s)).stderr, /llm: done/);
    },
  });

  scenario('a ledger that init made from a pipe', {}, async (s) => {
    await deployAndStop(s);
    const made = await commitShell(
      s,
      `mkdir -p ../piped/templates; cd ../piped; cp ../llm/wavegate.yaml .; ${CHART}
       sed 's/name: llm$/name: piped/' ../llm/llm.yaml > templates/graph.yaml; helm template . | wavegate init -`,
    );
    assert.match(made.stderr, /warning: graph \S+piped came from standard input/);
    const rendered = await s.run(['render', 'apps/piped', '-o', 'json']);
    await s.world.plane.apply(JSON.parse(rendered.stdout).items);
    await s.until('its pods', () => s.pods({ graph: 'piped' }).length === 2);
    await assertRefused(s, /piped: It is missing from the source.*SourceMissing/, ['apps/piped']);
  });

  for (const [who, init] of [
    ['init', '; wavegate init ../h'],
    ['advance', ''],
  ]) {
    scenario(`a copy of the folder for another namespace, which ${who} finds`, {}, async (s) => {
      await deployAndStop(s);
      const other = await s.world.plane.createNamespace('copy');
      const copied = await commitShell(s, `cp -r . ../h; sed -i s/${s.namespace}/${other}/ ../h/wavegate.yaml${init}`);
      const advanced = await s.run(['advance', 'apps', '--recursive', '--push']);
      assert.equal(advanced.code, 0, advanced.stderr);
      assert.match((init ? copied : advanced).stderr, new RegExp(`${s.namespace}.llm.*cop.* apps/llm`));
      const { items } = JSON.parse((await s.run(['render', 'apps/h', '-o', 'json'])).stdout);
      assert.deepEqual([...new Set(items.map(({ metadata }) => metadata.namespace))], [other]);
      assert.ok(existsSync(join(s.repository.clone, `apps/h/.wavegate/${other}.llm/state.json`)));
      await s.assertUntouched();
    });
  }

  scenario('a folder that is moved while advance --branch runs', { argocd: { plugin: false } }, async (s) => {
    await s.deploy(GRAPH);
    const before = podUids(s);
    await commitShell(s, 'git mv llm h', 'apps');
    await s.until('the hold', () => s.advance.output().includes('SourceMissing'));
    await s.caughtUp();
    assert.equal((await s.ledger()).generations[0].roles.decode.replicas, 2);
    assert.deepEqual(podUids(s), before);
  });
});
