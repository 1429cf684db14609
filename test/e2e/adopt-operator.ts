import { isDeepStrictEqual } from 'node:util';
import { childrenOfDcd, childrenOfDgd, hashAnnotations, key, type Operator } from '../support/operator-objects.js';
import { ignoring } from '../support/api-client.js';
import { DCD, DGD } from './harness/kinds.js';
import { isTerminating } from './harness/pods.js';
import { startReconciler } from './harness/reconciler.js';
import { play } from './harness/scenario.js';
import { startWorld } from './harness/world.js';

const FINALIZER = key('finalizer');
const APPLIED = key('last-applied-hash');

/**
 * A stand-in for Dynamo's operator in one namespace. Its controllers ignore what is being deleted, create what is
 * missing and revert edits to their children (dynamo 5). They become the owner only of what they create.
 */
export async function startOperator(stage, operator: Operator = {}) {
  const { namespace, signal } = stage;
  const world = stage.world.whole;
  await Promise.all(
    [DGD, ...['Service', 'ConfigMap', 'ServiceAccount'].map((kind) => ({ apiVersion: 'v1', kind }))].map(world.track),
  );

  async function keep(child) {
    await world.track(child);
    const live = world.cached(child);
    const { apiVersion, kind, metadata, ...body } = child;
    const annotations = { [APPLIED]: JSON.stringify(body) };
    if (!live)
      return world.create({ ...child, metadata: { ...metadata, annotations } }).then(world.caughtUp, ignoring(409));
    const isCurrent = live.metadata.annotations?.[APPLIED] === annotations[APPLIED];
    if (isTerminating(live) || (isCurrent && live.spec?.replicas === child.spec?.replicas)) return;
    const { resourceVersion } = live.metadata;
    const kept = { ...live.metadata, resourceVersion, annotations: { ...live.metadata.annotations, ...annotations } };
    const updated = { ...live, ...body, metadata: kept };
    return world.plane
      .request('PUT', await world.plane.pathOf(child), updated)
      .then(world.caughtUp, ignoring(404, 409));
  }

  /** False if the object is being deleted. */
  async function finalize(object, annotations = {}) {
    const { finalizers = [], resourceVersion } = object.metadata;
    if (finalizers.includes(FINALIZER) === isTerminating(object)) {
      const others = finalizers.filter((finalizer) => finalizer !== FINALIZER);
      const wanted = isTerminating(object) ? others : [...others, FINALIZER];
      const patch = { metadata: { resourceVersion, finalizers: wanted, annotations } };
      await world.patch(object, patch).then(world.caughtUp, ignoring(404, 409));
    }
    return !isTerminating(object);
  }

  async function report(object, more) {
    const status = { observedGeneration: object.metadata.generation, ...more };
    if (!isDeepStrictEqual(object.status, status))
      await world.patch(object, { status }, '/status').catch(ignoring(404));
  }

  async function pass() {
    for (const dgd of world.ofKind(DGD, namespace)) {
      if (!(await finalize(dgd, hashAnnotations(dgd, operator)))) continue;
      for (const child of childrenOfDgd(dgd, operator)) await keep(child);
      await report(dgd, {});
    }
    for (const dcd of world.ofKind(DCD, namespace)) {
      if (!(await finalize(dcd))) continue;
      const children = childrenOfDcd(dcd, operator);
      for (const child of children) await keep(child);
      const readyReplicas = world.cached(children[0])?.status?.readyReplicas ?? 0;
      const conditions = [{ type: 'Available', status: readyReplicas >= dcd.spec.replicas ? 'True' : 'False' }];
      await report(dcd, { component: { replicas: readyReplicas, readyReplicas }, conditions });
    }
  }
  world.onChange(namespace, signal, startReconciler(stage, 'operator', pass));
  return { live: () => [...world.ofKind(DGD, namespace), ...world.ofKind(DCD, namespace)] };
}

/**
 * Gives a `scenario` function whose DCDs are hidden from the harness, as its own DCD controller would fight this
 * operator's. The scenarios mostly wait for pods, so the first test starts them all.
 */
export function operatorScenarios() {
  const starts: (() => Promise<unknown>)[] = [];
  const isFiltered = process.argv.some((arg) => /^(-g|-f|--f?grep)/.test(arg));
  let whole;
  before(async () => (whole = await startWorld()));
  after(() => whole.stop());

  function lessDcds() {
    const hiding = (read) => (type, namespace) => (type.kind === DCD.kind ? [] : read(type, namespace));
    const onChange = (namespace, signal, listener) =>
      whole.onChange(namespace, signal, (object, previous, version) => {
        if ((object ?? previous).kind !== DCD.kind) listener(object, previous, version);
      });
    return { ...whole, whole, onChange, ofKind: hiding(whole.ofKind), list: hiding(whole.list) };
  }

  return function scenario(title, options, body) {
    let outcome;
    const start = () => (outcome ??= play(lessDcds(), options, body));
    starts.push(start);
    it(title, () => {
      if (!isFiltered) for (const each of starts) each().catch(() => {});
      return start();
    }).timeout(0);
  };
}
