import { PLACEHOLDER, type Placeholder } from '../config/rollout-config.js';
import type { Manifest } from '../kube/manifest.js';
import type { Generation } from '../ledger/ledger.js';
import type { Observation } from '../planner/observation.js';
import type { Cohort, MeasuringOrder, PodAddress, RoutingOrder } from '../policy/inquiry.js';
import type { Answers } from '../policy/measurement.js';
import { judgeRouting, type Registration, type Routing } from '../policy/routing.js';
import { frontendsAmong } from '../project/frontends.js';
import type { ProjectGraph } from '../project/project.js';
import type { Rollout } from '../project/rollout.js';
import { hasReachedStep, type Trial } from '../project/trial.js';
import { HTTP_PORT, SYSTEM_PORT } from '../workloads/defaults.js';
import { podsOwnedBy, type AskablePod } from './askable-pods.js';
import { slotOfPod } from './observe.js';

/** What may be asked about a graph's trial, and what has been heard of its routes. */
export interface Hearing {
  readonly routingOrder?: RoutingOrder;
  readonly routing?: Routing;
  /** Present while the candidate is at a step that has checks. */
  readonly measuringOrder?: MeasuringOrder;
}

const MAX_ADAPTER_HOSTS = 16;
/** Caches are cold at first. */
const WARM_UP = { shareOfHold: 0.2, mostSeconds: 60, untimedSeconds: 30 };
const SAMPLING = { perHold: 20, leastSeconds: 0.5, mostSeconds: 10 };
const EXACT_MATCHER = /!?=(?=\s*["'`]\{\{\s*(?:namespace|oldNamespace)\s*\}\}["'`])/g;

/** Dynamo's runtime spells a namespace's dashes as underscores in its labels, and the engines' metrics keep them. */
function namespacePattern(dynamoNamespace = ''): string {
  return dynamoNamespace.replace(/[^a-zA-Z0-9]/g, (sign) => (/[-_]/.test(sign) ? '[-_]' : '.'));
}

/** Undefined if it names a side that has no pods: an empty pattern would match every series without that label. */
function filledQuery(query: string, values: Record<Placeholder, string>): string | undefined {
  if ([...query.matchAll(PLACEHOLDER)].some(([, word]) => values[word as Placeholder] === '')) return undefined;
  return query
    .replace(EXACT_MATCHER, (operator) => (operator === '=' ? '=~' : '!~'))
    .replace(PLACEHOLDER, (_whole, word: Placeholder) => values[word]);
}

function measuringOrderOf(trial: Trial, podsOf: ReadonlyMap<string, AskablePod[]>): MeasuringOrder | undefined {
  const { settings, asked, lastGood, stepsAhead, candidate, fingerprint } = trial;
  if (settings.checks.length === 0 || !hasReachedStep(trial) || trial.state.paused) return undefined;
  const readyIn = (id: string | null | undefined): AskablePod[] =>
    podsOf.get(id ?? '')?.filter(({ ready }) => ready) ?? [];
  const others = [lastGood?.generation, ...podsOf.keys()].filter((id) => id !== asked.generation);
  const [old = [], fresh] = [others.map(readyIn).find(({ length }) => length > 0), readyIn(asked.generation)];
  const cohort = (side: Cohort['side'], pods: readonly AskablePod[]): (PodAddress & Cohort)[] =>
    pods.map(({ address, role, type }) => ({ ...address, side, role, isPrefill: type === 'prefill' }));
  const values = {
    namespace: namespacePattern(fresh[0]?.dynamoNamespace),
    oldNamespace: namespacePattern(old[0]?.dynamoNamespace),
    generation: asked.generation ?? '',
  };
  const seconds = stepsAhead[0]?.holdSeconds;
  const warmUp =
    seconds === undefined ? WARM_UP.untimedSeconds : Math.min(seconds * WARM_UP.shareOfHold, WARM_UP.mostSeconds);
  const interval = Math.max(
    SAMPLING.leastSeconds,
    Math.min((seconds ?? Infinity) / SAMPLING.perHold, SAMPLING.mostSeconds),
  );
  return {
    key: JSON.stringify([fingerprint, candidate?.passed, settings.checks]),
    warmUpMs: warmUp * 1000,
    intervalMs: interval * 1000,
    workers: settings.checks.some(({ compare }) => compare) ? [...cohort('old', old), ...cohort('new', fresh)] : [],
    queries: settings.checks.map(({ prometheus }) =>
      prometheus && fresh.length > 0 ? filledQuery(prometheus, values) : undefined,
    ),
  };
}

function workerPods(
  generation: Generation,
  generations: readonly Generation[],
  objects: readonly Manifest[],
): AskablePod[] {
  const workloads = Object.values(generation.roles).map(({ workload }) => workload);
  return podsOwnedBy(workloads, objects, SYSTEM_PORT).filter(
    (pod) => slotOfPod(pod, generations)?.generation === generation.id,
  );
}

/** Nothing is asked at rest, on the way back, or without the settings that call for it. */
export function hearingOf(
  graph: ProjectGraph,
  { trial, goal, generations }: Rollout,
  objects: readonly Manifest[],
  observation: Observation,
  answers: Answers | undefined,
): Hearing {
  if (!trial?.candidate || trial.candidate.rejection) return {};
  const podsOf = new Map(
    generations.map((generation) => [generation.id, workerPods(generation, generations, objects)]),
  );
  const measuringOrder = measuringOrderOf(trial, podsOf);
  if (!goal.provesFirst) return { measuringOrder };

  const addressesOf = (pods: readonly AskablePod[] = []): PodAddress[] =>
    pods.flatMap(({ ready, address }) => (ready ? address : []));
  const routingOrder = {
    frontends: addressesOf(podsOwnedBy(frontendsAmong(graph.source?.shared() ?? []), objects, HTTP_PORT)),
    adapterHosts: addressesOf(podsOf.get(goal.fallback ?? '')).slice(0, MAX_ADAPTER_HOSTS),
  };
  const registrations = new Map(
    generations.flatMap(({ id, roles }): [string, Registration][] => {
      const pods = podsOf.get(id) ?? [];
      const types = new Map(
        Object.keys(roles).map((name) => [name, pods.find(({ role }) => role === name)?.type ?? '']),
      );
      return pods[0] ? [[id, { dynamoNamespace: pods[0].dynamoNamespace, types }]] : [];
    }),
  );
  return {
    routingOrder,
    measuringOrder,
    routing: judgeRouting(trial, observation, registrations, routingOrder, answers?.routing),
  };
}
