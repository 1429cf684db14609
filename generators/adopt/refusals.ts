import * as z from 'zod';
import { filterKeys, isFields, visitFields } from '../base/records.js';
import { COMPONENT_LABEL, GRAPH_LABEL, TARGET_ANNOTATION } from '../kube/keys.js';
import { LEADER_WORKER_SET, POD_CLIQUE_SET } from '../kube/kinds.js';
import { kindAndName, type Manifest } from '../kube/manifest.js';
import { GenerationId } from '../ledger/ledger.js';
import type { CompiledGraph } from '../project/compiled-graph.js';
import { hasBeenSynced, hasHoldFinalizer, isOwnedBy, isTerminating, metadataOf, type LiveGraph } from './live-graph.js';
import { isUpdatingInPlace, podHashOf, podLabelOf, roleOf } from './live-workload.js';

const USE_OPERATOR = `leave it to the operator with the operator target (annotate the DGD ${TARGET_ANNOTATION}: operator)`;

const CURRENT_HASH = 'nvidia.com/current-worker-hash';

const Phase = z.object({ phase: z.string().default('') }).prefault({});
const GraphStatus = z
  .object({ observedGeneration: z.int().optional(), rollingUpdate: Phase, restart: Phase })
  .prefault({});

function unfinishedWorkOf(dgd: Manifest): string | undefined {
  const { observedGeneration = Infinity, rollingUpdate, restart } = GraphStatus.parse(dgd.status);
  if (['Pending', 'InProgress'].includes(rollingUpdate.phase)) return `its rolling update is ${rollingUpdate.phase}`;
  if (['Pending', 'Restarting'].includes(restart.phase)) return `its restart is ${restart.phase}`;
  return observedGeneration < metadataOf(dgd).generation ? 'it has not acted on the last edit of the DGD' : undefined;
}

function signOfRollout(live: LiveGraph, theirs: readonly Manifest[], running?: CompiledGraph): string | undefined {
  const hashes = new Set(theirs.map((workload) => podHashOf(workload) ?? 'no hash'));
  if (hashes.size > 1) return `workers of ${[...hashes].join(' and ')} exist`;
  if (!live.dgd || isTerminating(live.dgd)) return undefined;
  const updating = theirs.find(isUpdatingInPlace);
  if (updating) return `${kindAndName(updating)} is replacing its pods`;
  const missing = Object.keys(running?.roles ?? {}).find((role) => !live.workers.some((each) => roleOf(each) === role));
  return unfinishedWorkOf(live.dgd) ?? (missing && `${missing} has no workload yet`);
}

/** The operator does not roll a multinode graph. After an edit it runs both generations for good. */
function abandonedDcds({ dgd, dcds }: LiveGraph, theirs: readonly Manifest[]): Manifest[] {
  if (!dgd || unfinishedWorkOf(dgd) || !theirs.some(({ kind }) => kind === LEADER_WORKER_SET.kind)) return [];
  const current = Object.values(filterKeys(dgd.metadata.annotations ?? {}, (key) => key.startsWith(CURRENT_HASH)));
  const old = theirs.filter((workload) => !current.includes(podHashOf(workload) ?? ''));
  return old.length < theirs.length ? dcds.filter((dcd) => old.some((workload) => isOwnedBy(workload, [dcd]))) : [];
}

/** Why the operator's workers cannot be taken over as they are, if they cannot. */
export function whyNotAdoptable(live: LiveGraph, running: CompiledGraph | undefined): string | undefined {
  const { dgd } = live;
  const theirs = live.workers.filter((workload) => !hasBeenSynced(workload));
  const cliqueSet = [...live.dependents, ...theirs].find(({ kind }) => kind === POD_CLIQUE_SET.kind);
  if (cliqueSet) {
    return `the operator runs the whole graph as one PodCliqueSet, ${cliqueSet.metadata.name}, which cannot be split into generations without restarting every pod: ${USE_OPERATOR}`;
  }
  if (dgd && isTerminating(dgd) && !hasHoldFinalizer(dgd))
    return 'its DGD is being deleted: wait until it is gone, and run this again';
  if (running?.target === 'operator') {
    return `the live DGD uses a planner, a scaling adapter or another feature that needs it to stay: remove that under the operator first, or ${USE_OPERATOR}`;
  }
  const abandoned = abandonedDcds(live, theirs).map(({ metadata }) => metadata.name);
  if (abandoned.length > 0) {
    return `the operator has left the workers from before an edit running, as it does for a multinode graph. Once the new ones serve, run \`kubectl delete dynamocomponentdeployments -n ${live.namespace} ${abandoned.join(' ')}\`, and this again`;
  }
  const sign = signOfRollout(live, theirs, running);
  if (sign) return `the operator is in the middle of a rollout (${sign}): wait until it ends, or ${USE_OPERATOR}`;
  const split = theirs.find((workload, at) => theirs.findIndex((other) => roleOf(other) === roleOf(workload)) < at);
  const unlabelled = theirs.find(
    (workload) =>
      podLabelOf(workload, GRAPH_LABEL) !== live.name ||
      !podLabelOf(workload, COMPONENT_LABEL) ||
      !GenerationId.nullable().safeParse(podHashOf(workload)).success,
  );
  const upgrade = `upgrade the operator first, or ${USE_OPERATOR}`;
  if (unlabelled)
    return `the pods of ${kindAndName(unlabelled)} lack the labels that Wavegate finds them by: ${upgrade}`;
  if (split) return `${roleOf(split)} runs as several workloads, as under older operators: ${upgrade}`;
  const foreign = theirs.find(
    (workload) =>
      metadataOf(workload).ownerReferences.length > 0 && !isOwnedBy(workload, [...live.dcds, ...(dgd ? [dgd] : [])]),
  );
  return foreign && `${kindAndName(foreign)} has an owner that is not of this graph: ${USE_OPERATOR}`;
}

const CREDENTIAL_NAME = /(^|_)(TOKEN|PASSWORD|PASSWD|SECRET|SECRET_KEY|API_?KEY|ACCESS_KEY)$/i;
const CREDENTIAL_IN_TEXT = /:\/\/[^\s/:@]*:([^\s/@]+)@|--(?:api-key|hf-token|token|password)[= ]["']?([^\s"']+)/g;
const CREDENTIAL_SETTING =
  /(?:token|passw(?:or)?d|secret|(?:api|access|secret)[-_]?key)["']? *[:=] *["']?([^\s"',]+)/gi;

/**
 * Where `frozen` spells out a credential that is not in `committed`, the text of the source. A syncer that substitutes
 * variables puts a Secret's value there, and the ledger goes to Git.
 */
export function placesWithNewCredentials(frozen: unknown, committed: string): string[] {
  const places = new Set<string>();
  const isNew = (value: unknown): boolean =>
    typeof value === 'string' && !value.startsWith('$') && !committed.includes(JSON.stringify(value).slice(1, -1));
  function checkText(place: string, text: string): void {
    for (const [, inUrl, inFlag] of text.matchAll(CREDENTIAL_IN_TEXT)) if (isNew(inUrl ?? inFlag)) places.add(place);
  }
  function checkConfigMapKey(name: string, text: string): void {
    const place = `the key ${name} of a ConfigMap`;
    // In a program, such as the operator's script that waits for a leader, `token = ` is followed by code.
    const settings = name.endsWith('.py') ? [] : Array.from(text.matchAll(CREDENTIAL_SETTING), ([, value]) => value);
    if ((CREDENTIAL_NAME.test(name.replace(/[-.]/g, '_')) ? [text] : settings).some(isNew)) places.add(place);
    checkText(place, text);
  }
  visitFields(frozen, (field, key) => {
    if (key === 'data' && isFields(field)) {
      for (const [name, text] of Object.entries(field)) checkConfigMapKey(name, String(text));
    }
    if (!Array.isArray(field)) return;
    if (key === 'args' || key === 'command') checkText(`the ${key} of a container`, field.join(' '));
    if (key !== 'env') return;
    for (const { name, value } of field.filter(isFields)) {
      if (CREDENTIAL_NAME.test(String(name)) && isNew(value)) places.add(`the variable ${String(name)}`);
      checkText(`the variable ${String(name)}`, String(value));
    }
  });
  return [...places];
}
