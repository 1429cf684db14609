import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Diagnostics } from '../../generators/base/diagnostics.js';
import { fieldChanges } from '../../generators/plan/changes.js';
import { parseDocuments } from '../../plugin/yaml/parse.js';
import { COMPONENT, DEPLOYMENT, HASH, LWS } from '../e2e/harness/kinds.js';
import { describeWithUpstream, UPSTREAM } from '../support/cli.js';
import { startControlPlane } from '../support/control-plane.js';
import { compile } from '../support/graphs.js';
import { dynamoOperator, lws } from './harness/controllers.js';
import { createDaemons, describeWithPeers } from './harness/peers.js';

const at =
  (pattern) =>
  ({ place }) =>
    pattern.test(place);
const isLaunch = at(/ (leader|follower) containers\.main\.args\[0\]$/);
const wordsOf = (script) => script.split(/\s+/).sort().join(' ');

/** Every way in which our pods differ from the operator's. A change's `place` is its component and its field. */
const NAMED = {
  "a generation's own copy of a ConfigMap": at(/\.configMap(Key)?(Ref)?\.name$/),
  'the order of volumes or mounts': at(/(volumes|volumeMounts) \(order\)$/),
  "the EPP's own account, and the checksum of its configuration": at(
    /^epp (serviceAccount(Name)?|annotations\["checksum\/epp-config"\])$/i,
  ),
  'no default arguments after a whole frontend command': (change) =>
    at(/ containers\.main\.args$/)(change) && [change.before, change.after].flat().join('') === '-mdynamo.frontend',
  "our own scripts that join TensorRT-LLM's nodes over SSH": (change) =>
    isLaunch(change) && [change.before, change.after].every((script) => script.includes('/ssh-pk/private.key')),
  "our own init container that waits for vLLM's leader": at(/ follower initContainers\.wait-for-leader-mp\./),
  "the same launch flags, right after vLLM's module": (change) =>
    isLaunch(change) && wordsOf(change.before) === wordsOf(change.after),
};

const QUIET_MS = 20_000;

/** Each public DGD with the ConfigMaps of its file, in a namespace of its own, as the operator's webhook wants it. */
function upstreamSources() {
  const files = readdirSync(join(UPSTREAM, 'dgd'), { recursive: true, encoding: 'utf8' }).filter((file) =>
    /\.ya?ml$/.test(file),
  );
  const sources = files.sort().flatMap((file) => {
    const text = readFileSync(join(UPSTREAM, 'dgd', file), 'utf8').replace(/\$\{\w+\}|<[\w-]+>/g, 'filled');
    const objects: any[] = (new Diagnostics().attempt(() => parseDocuments(text, file)) ?? []).map(
      ({ value }) => value,
    );
    const configMaps = objects.filter(({ kind }) => kind === 'ConfigMap');
    return objects.filter(({ kind }) => kind === 'DynamoGraphDeployment').map((dgd) => ({ file, dgd, configMaps }));
  });
  return sources.map(({ file, dgd, configMaps }, index) => {
    const placed = (object) => ({ ...object, metadata: { ...object.metadata, namespace: `graph-${index}` } });
    for (const component of Object.values<any>(dgd.spec.services ?? dgd.spec.components))
      component.runtimeVersionOverride ??= '1.4.0';
    return { file, namespace: `graph-${index}`, dgd: placed(dgd), configMaps: configMaps.map(placed) };
  });
}

/** By component, the pod templates of the workloads, with the hash taken out. */
function templatesOf(workloads) {
  const entries = workloads.flatMap(({ spec: { template, leaderWorkerTemplate: group } }) => {
    const templates = template
      ? { '': template }
      : { ' leader': group.leaderTemplate, ' follower': group.workerTemplate };
    return Object.entries<any>(templates).map(([part, { metadata, spec }]) => {
      const { [HASH]: hash, [COMPONENT]: component } = metadata.labels;
      const text = JSON.stringify({ labels: metadata.labels, annotations: metadata.annotations ?? {}, ...spec });
      return [component + part, JSON.parse(hash ? text.replaceAll(hash, 'HASH') : text)];
    });
  });
  return Object.fromEntries(entries);
}

describeWithPeers("beside Dynamo's real operator", ['dynamo-operator', 'lws'], () =>
  describeWithUpstream('the public DGDs', () => {
    let [plane, daemons]: any[] = [];
    before(async () => {
      daemons = createDaemons();
      const peers = [await lws(), await dynamoOperator()];
      plane = await startControlPlane({ crds: peers.flatMap(({ crds }) => crds) });
      await Promise.all(peers.map(({ start }) => start(plane, daemons)));
    });
    after(() => Promise.all([daemons?.stop(), plane?.stop()]));

    async function operatorsWorkloads() {
      const paths = [`/apis/${DEPLOYMENT.apiVersion}/deployments`, `/apis/${LWS.apiVersion}/leaderworkersets`];
      return (await Promise.all(paths.map((path) => plane.request('GET', path)))).flatMap(({ items }) => items);
    }

    it("get the operator's pods, but for differences that are named", async () => {
      const graphs: any[] = [];
      for (const { file, namespace, dgd, configMaps } of upstreamSources()) {
        const [graph] = compile([dgd, ...configMaps]).graphs;
        if (!graph || graph.target !== 'native') continue;
        const claims = (dgd.spec.pvcs ?? [])
          .filter(({ create }) => !create)
          .map(({ name }) => ({
            apiVersion: 'v1',
            kind: 'PersistentVolumeClaim',
            metadata: { name, namespace },
            spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
          }));
        await plane.apply([
          { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
          ...claims,
          ...configMaps,
        ]);
        const path = await plane.pathOf({ ...dgd, metadata: { namespace } });
        if (!(await plane.request('POST', path, dgd).catch(() => undefined))) continue;
        const workers = Object.values(graph.freeze('0123abcd').roles).map(({ workload }) => workload);
        const ours = [...workers, ...graph.shared()].filter(({ kind }) => [DEPLOYMENT.kind, LWS.kind].includes(kind));
        const renamed = ours.map((object) => ({
          ...object,
          metadata: { ...object.metadata, name: `x${object.metadata.name}` },
        }));
        graphs.push({ file, namespace, count: ours.length, ours: templatesOf(await plane.dryRun(renamed)) });
      }
      // It fails on a few graphs for good, so this ends when it has made nothing new for a while.
      let theirs: any[] = [];
      for (let [count, since] = [-1, 0]; count < theirs.length || Date.now() < since + QUIET_MS; await sleep(4000)) {
        if (count < theirs.length) [count, since] = [theirs.length, Date.now()];
        theirs = await operatorsWorkloads();
      }

      const seen = new Map<string, Set<string>>();
      const unnamed: string[] = [];
      let [compared, identical] = [0, 0];
      for (const { file, namespace, count, ours } of graphs) {
        const made = theirs.filter(({ metadata }) => metadata.namespace === namespace);
        if (made.length < count) {
          console.log(`  The operator does not run ${file}`);
          continue;
        }
        const changes = Object.entries(templatesOf(made)).flatMap(([component, pod]) =>
          fieldChanges(pod, ours[component]).map((change) => ({ ...change, place: `${component} ${change.field}` })),
        );
        [compared, identical] = [compared + 1, identical + Number(changes.length === 0)];
        for (const change of changes) {
          const { place, before, after } = change;
          const [name] = Object.entries(NAMED).find(([, matches]) => matches(change)) ?? [];
          if (name) seen.set(name, (seen.get(name) ?? new Set()).add(namespace));
          else unnamed.push(`${file}: ${place}: ${JSON.stringify(before)} -> ${JSON.stringify(after)}`);
        }
      }
      const counts = [...seen].map(([name, { size }]) => `\n    ${size}: ${name}`).join('');
      console.log(
        `\n  Of ${graphs.length} graphs, ${compared} were compared, and ${identical} are identical.${counts}`,
      );
      assert.ok(unnamed.length === 0, unnamed.join('\n'));
      assert.deepEqual(
        Object.keys(NAMED).filter((name) => !seen.has(name)),
        [],
      );
      assert.ok(compared >= graphs.length - 3 && compared > 100);
    }).timeout(0);
  }),
);
