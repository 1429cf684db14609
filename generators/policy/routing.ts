import { sum } from '../base/arithmetic.js';
import type { Observation, ObservedRole } from '../planner/observation.js';
import type { Trial } from '../project/trial.js';
import { MAX_ANSWER_AGE_MS, type Route, type RoutingAnswers, type RoutingOrder } from './inquiry.js';

/** Where a generation's workers register, and as what. */
export interface Registration {
  readonly dynamoNamespace: string;
  /** By role, its component type. */
  readonly types: ReadonlyMap<string, string>;
}

export interface Routing {
  /** Why the frontends' routes are not known. */
  readonly problem?: string;
  /** The base models of last good. */
  readonly required: readonly string[];
  /** Those under which every frontend lists the desired generation. */
  readonly offered: readonly string[];
  readonly dropsModels: boolean;
  /** The observation, in which a new replica that gets no requests is not ready. */
  readonly observation: Observation;
  /** How many of the desired generation's ready replicas that is. */
  readonly unrouted: number;
}

const MAX_NAMES_SHOWN = 10;
const MAX_NAME_SHOWN = 100;

/** Quoted, so that a pod's words stay on one line and apart from ours. */
export function namesText(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES_SHOWN).map((name) => JSON.stringify(name.slice(0, MAX_NAME_SHOWN)));
  return (
    [...shown, ...(names.length > shown.length ? [`and ${names.length - shown.length} more`] : [])].join(', ') || 'none'
  );
}

function problemWith(
  { frontends }: RoutingOrder,
  answers: RoutingAnswers | undefined,
  now: number,
): string | undefined {
  if (frontends.length === 0) return 'no frontend is ready';
  const fresh = answers && now - answers.at <= MAX_ANSWER_AGE_MS ? answers.routes : undefined;
  const problems = frontends.map(({ name }) => ({
    name,
    ...(fresh?.get(name) ?? { problem: 'it has yet to answer' }),
  }));
  const silent = problems.find(({ problem }) => problem);
  return silent && `pod ${silent.name}: ${silent.problem}`;
}

/** Dynamo counts workers by its own types, which tell a role only if it is the only one, or prefill or decode. */
function workersOfRole({ workers }: Route, role: string, { types }: Registration): number {
  if (workers.size > 0 && types.size === 1) return sum(workers.values(), (count) => count);
  return workers.get(types.get(role) ?? '') ?? Infinity;
}

/** Those that have been ready for longest are the ones that a frontend knows. */
function withRoutedOnly(observed: ObservedRole, routed: number): ObservedRole {
  const ready = observed.replicas.filter(({ readySince }) => readySince !== undefined);
  const unrouted = ready.toSorted((a, b) => (a.readySince ?? 0) - (b.readySince ?? 0)).slice(routed);
  return {
    ...observed,
    replicas: observed.replicas.map((one) => (unrouted.includes(one) ? { ...one, readySince: undefined } : one)),
  };
}

function countReady({ roles }: Observation, generation: string | null): number {
  return sum(roles, (role) =>
    role.generation === generation ? role.replicas.filter(({ readySince }) => readySince !== undefined).length : 0,
  );
}

/** `registrations` has the generations that have pods, by id. */
export function judgeRouting(
  { asked, lastGood, candidate }: Trial,
  raw: Observation,
  registrations: ReadonlyMap<string, Registration>,
  order: RoutingOrder,
  answers: RoutingAnswers | undefined,
): Routing {
  const problem = problemWith(order, answers, raw.now);
  const adapters = new Set(answers?.adapters);
  const isBase = (model: string): boolean => !adapters.has(model);
  const tables = problem ? [] : order.frontends.map(({ name }) => answers?.routes.get(name)?.value ?? []);
  const routesTo = (id: string | null | undefined): Route[][] =>
    tables.map((routes) =>
      routes.filter(({ dynamoNamespace }) => dynamoNamespace === registrations.get(id ?? '')?.dynamoNamespace),
    );
  const namesIn = (routes: readonly Route[]): string[] => routes.map(({ model }) => model).filter(isBase);
  const required = [
    ...new Set([...(lastGood?.models?.filter(isBase) ?? []), ...namesIn(routesTo(lastGood?.generation).flat())]),
  ].sort();

  function routedCount({ generation, role }: ObservedRole): number {
    const [registration, isDesired] = [registrations.get(generation), generation === asked.generation];
    if (generation === lastGood?.generation) return Infinity;
    // With no answer, nothing goes in favour of the new workers, and nothing is held against the others.
    if (problem || !registration) return problem && !isDesired ? Infinity : 0;
    const needed = isDesired && candidate?.mayDropModels ? [] : required;
    const counts = routesTo(generation).map((routes) =>
      needed.every((model) => namesIn(routes).includes(model))
        ? Math.max(0, ...routes.map((route) => workersOfRole(route, role, registration)))
        : 0,
    );
    return Math.min(...counts);
  }

  const observation = { ...raw, roles: raw.roles.map((role) => withRoutedOnly(role, routedCount(role))) };
  const [first = [], ...others] = routesTo(asked.generation).map(namesIn);
  const offered = first.filter((model) => others.every((names) => names.includes(model))).sort();
  const isNowhere = (model: string): boolean => [first, ...others].every((names) => !names.includes(model));
  return {
    problem,
    required,
    offered,
    dropsModels: offered.length > 0 && required.some(isNowhere) && !candidate?.mayDropModels,
    observation,
    unrouted: countReady(raw, asked.generation) - countReady(observation, asked.generation),
  };
}
