import { liveSequenceOf, type Adoption } from '../../generators/adopt/adoption.js';
import type { FoundGeneration, FoundIn } from '../../generators/adopt/generations.js';
import { isDcd, isOwnedBy, wasRenderedByWavegate } from '../../generators/adopt/live-graph.js';
import { envOf, liveReplicas, roleOf } from '../../generators/adopt/live-workload.js';
import { isEmpty, unlessEmpty } from '../../generators/base/records.js';
import { CONFIG_FILE } from '../../generators/config/config.js';
import { STANDS_FOR_ANNOTATION } from '../../generators/kube/keys.js';
import { isWorkload } from '../../generators/kube/kinds.js';
import { byIdentity, identityOf, kindAndName, namespacedName, type Manifest } from '../../generators/kube/manifest.js';
import { Secrets } from '../../generators/preview/secrets.js';
import { keepingAdoptedFrontends } from '../../generators/project/adopted-objects.js';
import { changeText } from '../reports/change-text.js';
import { tableOf } from '../reports/table.js';
import { keptDcdsOf } from './detach.js';
import { SCALING_ADAPTER } from '../../generators/kube/kinds.js';

const FOUND_IN: Record<FoundIn, string> = {
  ledger: 'from the ledger',
  history: "from Git's history",
  source: 'from the source',
  cluster: 'as it runs',
};

export function isChanged({ ledger, graph }: Adoption): boolean {
  return ledger !== graph.ledger;
}

export function adoptionHeadline(adoption: Adoption): string {
  const { ledger, graph, live } = adoption;
  if (!isChanged(adoption)) return 'its ledger describes the cluster';
  if (ledger.state === graph.ledger?.state) return 'move its ledger to this cluster';
  const step = `as step ${ledger.state.sequence}`;
  if (graph.source?.target === 'operator') return `record it on the operator target, ${step}`;
  if (adoption.running) return `adopt the operator's workers, ${step}`;
  return `rebuild its ledger ${step} (the cluster is at step ${liveSequenceOf(live)})`;
}

export function generationLine({ generation, provenance, workloads }: FoundGeneration): string {
  const counts = workloads.map((workload) => `${roleOf(workload)} ${liveReplicas(workload)}`);
  return `generation ${generation.id}, ${FOUND_IN[provenance]}: ${counts.join(', ')}`;
}

/** A report ends up in logs, which have more readers than the repository or the cluster. */
function secretsOf({ project, graph: { source }, ledger, running }: Adoption): Secrets {
  const secrets = new Secrets();
  secrets.learn(project.passthrough.map(({ manifest }) => manifest));
  secrets.learn([source?.workerSource, source?.shared(), ledger.generations, running?.graph?.shared()]);
  return secrets;
}

function differenceLines({ graph: { source }, ledger, running }: Adoption, secrets: Secrets): string[] {
  if (!source) return ['It is not in the source. `wavegate retire` has it drained and removed.'];
  if (source.target === 'operator') return [];
  const target = ledger.generations.find(({ fingerprint }) => fingerprint === source.fingerprint);
  if (target && ledger.generations.length > 1)
    return [`The source asks for generation ${target.id}, and \`advance\` will go on rolling to it.`];
  if (target) {
    const counts = ledger.state.generations.find(({ id }) => id === target.id)?.roles ?? {};
    const rescales = Object.entries(source.roles)
      .filter(([role, { replicas }]) => counts[role]?.replicas !== replicas)
      .map(([role, { replicas }]) => `${role} from ${counts[role]?.replicas ?? 0} to ${replicas}`);
    const next = rescales.length > 0 ? `\`advance\` will take ${rescales.join(', ')}` : 'No worker restarts';
    return [`The source asks for generation ${target.id}. ${next}.`];
  }
  const rolls = '`advance` will roll the workers, within their budgets';
  const before = ledger.generations.at(-1)?.source ?? {};
  if (isEmpty(before)) {
    const why = running?.faults.map((diagnostic) => `  ${diagnostic}`) ?? [];
    return [`Nothing shows that these workers were made from this source, so ${rolls}.`, ...why];
  }
  return [
    `The source differs from what runs, so ${rolls}:`,
    ...secrets.changes(before, source.workerSource).map((change) => `  ${changeText(change)}`),
    ...(running?.lacksClassLabel
      ? ["The workers lack the class label, so the graph's InferencePool selects none until new ones are ready."]
      : []),
  ];
}

function frontendLines(adoption: Adoption, secrets: Secrets): string[] {
  const { graph, ledger, live, running } = adoption;
  if (!graph.source || !running) return [];
  const before = byIdentity(running.graph?.shared());
  const workloads = keepingAdoptedFrontends(graph.source, ledger).shared().filter(isWorkload);
  return workloads.flatMap((wanted) => {
    const current = [...live.frontends, ...live.dcds].find((each) => identityOf(each) === identityOf(wanted));
    const name = kindAndName(wanted);
    if (!current) return [`${name} is new.`];
    if (wasRenderedByWavegate(current)) return [];
    if (wanted.metadata.annotations?.[STANDS_FOR_ANNOTATION]) return [`${name} keeps its pods.`];
    if (isDcd(wanted)) return [`${name} stays, and rolls in place if its controller then renders other pods.`];
    const was = before.get(identityOf(wanted));
    const changes = was ? secrets.changes(was.spec, wanted.spec) : [];
    return [`${name} rolls in place at the first sync.`, ...changes.map((change) => `  ${changeText(change)}`)];
  });
}

export function reportOf(adoption: Adoption): string {
  const rows = adoption.found.flatMap((found) => [
    generationLine(found),
    ...tableOf(found.workloads.map((workload) => [roleOf(workload), kindAndName(workload)])),
  ]);
  const secrets = secretsOf(adoption);
  const lines = [...rows, ...differenceLines(adoption, secrets), ...frontendLines(adoption, secrets)];
  return [`${namespacedName(adoption.graph)}: ${adoptionHeadline(adoption)}`, ...lines.map((line) => `  ${line}`)].join(
    '\n',
  );
}

/** What `--detach` does, in its order. */
export function detachLines(adoption: Adoption): string[] {
  const { dgd, dcds, dependents } = adoption.live;
  const kept = keptDcdsOf(adoption);
  const going = dcds.filter((dcd) => !kept.has(identityOf(dcd)));
  const parents = [...going, ...(dgd ? [dgd] : [])];
  const released = dependents.filter((object) => isOwnedBy(object, parents));
  return [
    '  Detaching',
    ...released.map((object) => `    releases ${kindAndName(object)}`),
    ...parents.map((object) => `    deletes ${kindAndName(object)}, and nothing below it`),
  ];
}

function leftoversOf(adoption: Adoption): Manifest[] {
  const { live, ledger, project } = adoption;
  const managed = [
    ...live.workers,
    ...ledger.shared,
    ...ledger.generations.flatMap(({ objects }) => objects),
    ...project.passthrough.map(({ manifest }) => manifest),
  ];
  const identities = new Set(managed.map(identityOf));
  const keptDcds = live.dcds.filter((dcd) => keptDcdsOf(adoption).has(identityOf(dcd)));
  return live.dependents.filter(
    (object) =>
      object.kind !== SCALING_ADAPTER.kind && !identities.has(identityOf(object)) && !isOwnedBy(object, keptDcds),
  );
}

export function warningsOf(adoption: Adoption): string[] {
  const { graph, live, running } = adoption;
  if (!running) return [];
  const warnings = leftoversOf(adoption).map(
    (object) =>
      `the operator made ${kindAndName(object)}, and the source does not ask for it. It stays, managed by nothing: add it to the source, or delete it`,
  );
  const { env, imagePullSecrets } = secretsOf(adoption).hide(running.injected);
  const missing = JSON.stringify({ env: unlessEmpty(env), imagePullSecrets: unlessEmpty(imagePullSecrets) });
  if (missing !== '{}') {
    warnings.push(
      `the operator gives the pods settings that their successors would lack. Add them to ${CONFIG_FILE} before you detach, since later that starts a rollout: ${missing}`,
    );
  }
  const scopesOf = (workloads: readonly Manifest[]): string =>
    [...new Set(workloads.flatMap((workload) => envOf(workload).get('DYN_NAMESPACE') ?? []))].sort().join();
  const rendered = Object.values(running.graph?.freeze('0').roles ?? {}).map(({ workload }) => workload);
  const [theirs, ours] = [scopesOf(live.workers), scopesOf(rendered)];
  if (theirs && ours && theirs !== ours) {
    warnings.push(
      `the workers are in the Dynamo namespace ${theirs} and their successors will be in ${ours}. No frontend sees both, so the first rollout has a gap in service`,
    );
  }
  return warnings.map((warning) => `${namespacedName(graph)}: ${warning}`);
}
