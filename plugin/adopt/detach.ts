import type { Adoption } from '../../generators/adopt/adoption.js';
import { isDcd, isOwnedBy, isTerminating, metadataOf } from '../../generators/adopt/live-graph.js';
import { InputError } from '../../generators/base/diagnostics.js';
import { fieldsOf, filterKeys, type StringMap } from '../../generators/base/records.js';
import { FINGERPRINT_ANNOTATION, HOLD_FINALIZER, STANDS_FOR_ANNOTATION } from '../../generators/kube/keys.js';
import { byIdentity, identityOf, type Manifest } from '../../generators/kube/manifest.js';
import type { Cluster } from '../cluster/client.js';
import { listDcds, onFresh, patchAsRead, removeAsRead, reread, resourceOf, waitUntil } from './namespace-objects.js';

const OPERATOR_FINALIZER = 'nvidia.com/finalizer';

function finalizersLess(object: Manifest, ...unwanted: string[]): string[] {
  return metadataOf(object).finalizers.filter((finalizer) => !unwanted.includes(finalizer));
}

function ownersLess(object: Manifest, owners: readonly Manifest[]): unknown[] {
  return metadataOf(object).ownerReferences.filter(({ uid }) => !owners.some(({ metadata }) => metadata.uid === uid));
}

/** What the ledger knows of each workload and the cluster does not, so that a run that is cut off can be repeated. */
function marksOf({ ledger }: Adoption): Map<string, StringMap> {
  const workers = ledger.generations.flatMap(({ roles }) => Object.values(roles).map(({ workload }) => workload));
  const isMark = (key: string): boolean => key === FINGERPRINT_ANNOTATION || key === STANDS_FOR_ANNOTATION;
  return new Map(
    [...workers, ...ledger.shared].map((each) => [
      identityOf(each),
      filterKeys(each.metadata.annotations ?? {}, isMark),
    ]),
  );
}

/** On the dcd target, frontends stay DCDs. By identity: each as it must be written to stand alone. */
export function keptDcdsOf({ graph, running }: Adoption): Map<string, Manifest> {
  const wanted = new Set(graph.source?.shared().filter(isDcd).map(identityOf));
  const forms = [...(graph.source?.shared() ?? []), ...(running?.graph?.shared() ?? [])];
  return byIdentity(forms.filter((form) => wanted.has(identityOf(form))));
}

/** From here on, no deletion of the DGD or a DCD can take a pod, a Service, an account or a claim with it. */
async function releaseDependents(cluster: Cluster, adoption: Adoption): Promise<void> {
  const { dgd, dcds, dependents, workers } = adoption.live;
  const kept = keptDcdsOf(adoption);
  const owners = [...(dgd ? [dgd] : []), ...dcds.filter((dcd) => !kept.has(identityOf(dcd)))];
  const marks = marksOf(adoption);
  const owned = dependents.filter((object) => isOwnedBy(object, owners));
  for (const object of new Set([...owned, ...(dgd && !isTerminating(dgd) ? workers : [])])) {
    await onFresh(cluster, object, (fresh) =>
      patchAsRead(cluster, fresh, {
        ownerReferences: ownersLess(fresh, owners),
        annotations: marks.get(identityOf(object)),
        // A server-side apply cannot remove a field that the operator is still listed as managing.
        ...(isOwnedBy(fresh, owners) && { managedFields: [{}] }),
      }),
    );
  }
}

/** The operator ignores a DGD that is being deleted. Our finalizer keeps it there, as the owner of its DCDs. */
async function holdDgd(cluster: Cluster, dgd: Manifest): Promise<void> {
  await onFresh(cluster, dgd, async (fresh) => {
    if (isTerminating(fresh)) return;
    if (metadataOf(fresh).generation !== metadataOf(dgd).generation) {
      throw new InputError(`DGD ${dgd.metadata.name} was edited just now: let the operator finish, and run this again`);
    }
    const finalizers = [...finalizersLess(fresh, HOLD_FINALIZER), HOLD_FINALIZER];
    await removeAsRead(cluster, await patchAsRead(cluster, fresh, { finalizers }), 'Background');
  });
}

/** Deletes a DCD and nothing below it. Its finalizer is skipped: in older operators it deletes the workers' etcd keys. */
export async function dissolveDcd(cluster: Cluster, dcd: Manifest): Promise<void> {
  await onFresh(cluster, dcd, async (fresh) => {
    const finalizers = finalizersLess(fresh, OPERATOR_FINALIZER);
    const unfinalized = await patchAsRead(cluster, fresh, { finalizers });
    if (!isTerminating(fresh)) await removeAsRead(cluster, unfinalized, 'Orphan');
  });
  if (cluster.isDryRun) return;
  await waitUntil(
    `the garbage collector to finish with DCD ${dcd.metadata.name}`,
    async () => !(await reread(cluster, dcd)),
  );
}

/** In one write, since the controller must never see a DCD that has neither its owner nor the graph's variables. */
async function makeStandAlone(cluster: Cluster, dcd: Manifest, form: Manifest, dgd: Manifest): Promise<void> {
  const resource = { ...resourceOf(dcd), apiVersion: form.apiVersion };
  await onFresh(cluster, dcd, (fresh) => {
    // The operator gives a frontend the workers' framework too, and its webhook lets nobody change or remove it.
    const spec = { ...fieldsOf(form.spec), backendFramework: fieldsOf(fresh.spec).backendFramework };
    const patch = [
      { op: 'replace', path: '/metadata/resourceVersion', value: fresh.metadata.resourceVersion },
      { op: 'replace', path: '/spec', value: spec },
      { op: 'add', path: '/metadata/ownerReferences', value: ownersLess(fresh, [dgd]) },
    ];
    return cluster.patch(resource, fresh.metadata, patch);
  });
}

async function settleDcds(cluster: Cluster, adoption: Adoption): Promise<void> {
  const { namespace, dgd, dcds } = adoption.live;
  const kept = keptDcdsOf(adoption);
  for (const dcd of await listDcds(cluster, namespace)) {
    const isOwned = dgd !== undefined && isOwnedBy(dcd, [dgd]);
    if (!isOwned && !dcds.some((known) => identityOf(known) === identityOf(dcd))) continue;
    const form = kept.get(identityOf(dcd));
    if (!form) await dissolveDcd(cluster, dcd);
    else if (isOwned) await makeStandAlone(cluster, dcd, form, dgd);
  }
}

/** Lets the garbage collector release dependents of kinds that we do not know. */
async function orphanTheRest(cluster: Cluster, dgd: Manifest): Promise<void> {
  await onFresh(cluster, dgd, (fresh) => removeAsRead(cluster, fresh, 'Orphan'));
  if (cluster.isDryRun) return;
  await waitUntil(`the garbage collector to finish with DGD ${dgd.metadata.name}`, async () => {
    const fresh = await reread(cluster, dgd);
    return !fresh || !metadataOf(fresh).finalizers.includes('orphan');
  });
}

/**
 * Takes a graph from the operator, and leaves its DGD held. Every write is safe to stop after, and to repeat.
 * The DCDs go before the DGD does: one that outlived its owner would be rendered as a graph of its own, and restart.
 */
export async function detach(cluster: Cluster, adoption: Adoption): Promise<void> {
  const { dgd } = adoption.live;
  await releaseDependents(cluster, adoption);
  if (dgd) await holdDgd(cluster, dgd);
  await settleDcds(cluster, adoption);
  if (!dgd) return;
  // Again, for a DCD that a reconcile already under way has created anew.
  await settleDcds(cluster, adoption);
  await orphanTheRest(cluster, dgd);
}

/** Lets a held DGD go. The operator's finalizer only removes checkpoints, which an adopted graph has none of. */
export async function releaseHold(cluster: Cluster, dgd: Manifest): Promise<void> {
  await onFresh(cluster, dgd, (fresh) =>
    patchAsRead(cluster, fresh, { finalizers: finalizersLess(fresh, HOLD_FINALIZER, OPERATOR_FINALIZER) }),
  );
}
