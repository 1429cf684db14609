import { nearestAcceptable, sum } from '../base/arithmetic.js';

/** One graph's call on a pool, in GPUs. */
export interface Claim {
  /** `held` waits for a person, a check or a fix. `growing` is a scale-up, and `waiting` a rollout that has yet to start. */
  readonly kind: 'resting' | 'returning' | 'rolling' | 'held' | 'growing' | 'waiting';
  /** What the ledger asks for. */
  readonly recorded: number;
  /** That, and the pods that are terminating. */
  readonly held: number;
  /** Its size at rest, without the change and with it. */
  readonly before: number;
  readonly after: number;
  /** What it keeps while it does not go on: for a rollout that is held, its way back. */
  readonly keeps: number;
  /** What its autoscalers ask to add. */
  readonly rise: number;
  /** How far its rollout has come, from 0 to 1. Above 0 once it has taken any step, and 1 for a revert. */
  readonly progress: number;
  /** The peak of its change when it may hold at most `limit`. Undefined if it cannot finish so. */
  peakWithin(limit: number): number | undefined;
  /** Whether it can give its surge back while it holds at most `limit`. */
  returnsWithin(limit: number): boolean;
}

export interface Share {
  /** `yield` gives its surge back, and `refuse` could not go on even if it were alone. */
  verdict: 'go' | 'wait' | 'yield' | 'refuse';
  /** The most that it may hold, `rise` included. */
  reserved: number;
  rise: number;
}

const CHANGING: readonly Claim['kind'][] = ['returning', 'rolling'];
const PENDING: readonly Claim['kind'][] = ['growing', 'waiting'];

function grows({ before, after }: Claim): boolean {
  return after > before;
}

/** The fewest GPUs in which it can finish. */
export function leastGpus(claim: Claim): number {
  const finishes = (limit: number): boolean => claim.peakWithin(limit) !== undefined;
  const most = claim.peakWithin(Infinity);
  return most === undefined ? Infinity : nearestAcceptable(most, claim.after, finishes);
}

/** How many could never go, one at a time, with this much `free`. Those that give GPUs back go first, then those that need most room. */
function stranded(pending: readonly Claim[], free: number): number {
  const need = new Map(pending.map((claim) => [claim, leastGpus(claim)]));
  const rank = (claim: Claim): number =>
    grows(claim) ? claim.after - (need.get(claim) ?? 0) : (need.get(claim) ?? 0) - claim.before;
  let left = 0;
  for (const claim of pending.toSorted((a, b) => Number(grows(a)) - Number(grows(b)) || rank(a) - rank(b))) {
    if ((need.get(claim) ?? 0) - claim.before <= free) free -= claim.after - claim.before;
    else left += 1;
  }
  return left;
}

/** When no rollout under way can end in what the others hold, those that have come least far give their surge back. */
function chooseYielders(gpus: number, claims: readonly Claim[]): Set<Claim> {
  const changing = claims.filter(({ kind }) => CHANGING.includes(kind));
  const yielders = new Set<Claim>();
  const sizeOf = (claim: Claim): number =>
    yielders.has(claim) ? claim.before : Math.max(claim.recorded, CHANGING.includes(claim.kind) ? 0 : claim.keeps);
  function anyFits(): boolean {
    const free = gpus - sum(claims, sizeOf);
    return (
      free >= 0 &&
      changing.some((claim) => !yielders.has(claim) && claim.peakWithin(sizeOf(claim) + free) !== undefined)
    );
  }
  const order = changing
    .filter(({ kind }) => kind === 'rolling')
    .reverse()
    .sort((a, b) => a.progress - b.progress);
  for (const claim of order) {
    if (anyFits()) return yielders;
    yielders.add(claim);
  }
  // Behind a hold, waiting costs nothing unless pods are left without a node.
  const isMerelyHeldUp = claims.some(({ kind }) => kind === 'held') && sum(claims, ({ recorded }) => recorded) <= gpus;
  return isMerelyHeldUp && !anyFits() ? new Set() : yielders;
}

/** Shares out a pool: to rollbacks, rollouts under way, scale-ups, and then the queue. `claims` come in a stable order. */
export function sharePool(gpus: number, claims: readonly Claim[]): Map<Claim, Share> {
  const shares = new Map(
    claims.map((claim): [Claim, Share] => [claim, { verdict: 'wait', reserved: claim.held, rise: 0 }]),
  );
  const entries = [...shares];
  const ofKind = (...kinds: Claim['kind'][]): [Claim, Share][] =>
    kinds.flatMap((kind) => entries.filter(([claim]) => claim.kind === kind));
  let free = gpus - sum(claims, ({ held }) => held);
  /** Once all that goes on now has ended. */
  let freeLater = gpus - sum(claims, (claim) => (CHANGING.includes(claim.kind) ? claim.after : claim.keeps));

  function reserve(share: Share, wanted: number): void {
    const more = Math.max(0, Math.min(wanted - share.reserved, free));
    [share.reserved, free] = [share.reserved + more, free - more];
  }
  function admit(share: Share, peak: number | undefined): boolean {
    if (peak === undefined || peak - share.reserved > Math.max(0, free)) return false;
    reserve(share, peak);
    share.verdict = 'go';
    return true;
  }
  const pending = new Set(claims.filter(({ kind }) => PENDING.includes(kind)));
  /** Growth is for good, so it must not take the room that a rollout in the queue needs. */
  function strandsNone(growth: number, own?: Claim): boolean {
    const others = [...pending].filter((claim) => claim !== own);
    return growth <= 0 || stranded(others, freeLater - growth) <= stranded([...pending], freeLater);
  }

  for (const [, share] of ofKind('resting', 'held')) share.verdict = 'go';
  for (const [claim, share] of ofKind('resting', 'waiting', 'held')) reserve(share, claim.keeps);
  const yielders = chooseYielders(gpus, claims);
  for (const [claim, share] of ofKind('returning', 'rolling')) {
    // A rollback goes first, but what it would add on its way waits its turn as a scale-up.
    if (yielders.has(claim) || (claim.kind === 'returning' && grows(claim))) {
      share.verdict = 'yield';
      reserve(share, claim.keeps);
    } else admit(share, claim.peakWithin(share.reserved + Math.max(0, free)));
  }
  for (const [claim, share] of ofKind('rolling')) reserve(share, claim.keeps);
  // The GPUs that come free next are theirs.
  let isBlocked = ofKind('returning', 'rolling').some(([, { verdict }]) => verdict !== 'go');

  const finalSize = sum(claims, ({ after }) => after);
  const smallest = sum(claims, ({ before, after }) => Math.min(before, after));
  function decideOn([claim, share]: [Claim, Share]): void {
    const alone = gpus - smallest + Math.min(claim.before, claim.after);
    if ((grows(claim) && finalSize > gpus) || claim.peakWithin(alone) === undefined) {
      share.verdict = 'refuse';
      pending.delete(claim);
      return;
    }
    const [peak, growth] = [claim.peakWithin(claim.keeps + freeLater), claim.after - claim.before];
    if (peak === undefined || !strandsNone(growth, claim)) return;
    if ((isBlocked && peak > share.reserved) || !admit(share, peak)) {
      isBlocked = true;
      return;
    }
    pending.delete(claim);
    freeLater -= claim.after - claim.keeps;
  }

  ofKind('growing').forEach(decideOn);
  for (const [{ rise }, share] of isBlocked ? [] : entries.filter(([claim]) => claim.rise > 0)) {
    share.rise = nearestAcceptable(0, Math.max(0, Math.min(rise, free, freeLater)), (more) => strandsNone(more));
    reserve(share, share.reserved + share.rise);
    freeLater -= share.rise;
  }
  const startedFirst = ([a]: [Claim, Share], [b]: [Claim, Share]): number =>
    Math.sign(b.progress) - Math.sign(a.progress) || Number(grows(a)) - Number(grows(b));
  ofKind('waiting').sort(startedFirst).forEach(decideOn);

  // With nothing under way and nobody to wait for, no later pass would give another answer.
  const moves = (claim: Claim, { verdict, reserved }: Share): boolean =>
    verdict === 'yield' ? claim.returnsWithin(reserved) : verdict === 'go' && claim.kind !== 'resting';
  const willChange = entries.some(([claim, share]) => claim.held > claim.recorded || moves(claim, share));
  if (!willChange) for (const share of shares.values()) if (share.verdict !== 'go') share.verdict = 'refuse';
  return shares;
}
