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

type Entry = readonly [Claim, Share];

/** One pool while it is being shared out. */
class Allotment {
  readonly entries: readonly Entry[];
  #free: number;
  /** Once all that goes on now has ended. */
  #freeLater: number;
  /** An earlier claim waits, so the GPUs that come free next are its own. */
  #isBlocked = false;
  readonly #pending: Set<Claim>;

  constructor(
    private readonly gpus: number,
    private readonly claims: readonly Claim[],
  ) {
    this.entries = claims.map((claim) => [claim, { verdict: 'wait', reserved: claim.held, rise: 0 }]);
    this.#free = gpus - sum(claims, ({ held }) => held);
    this.#freeLater = gpus - sum(claims, (claim) => (CHANGING.includes(claim.kind) ? claim.after : claim.keeps));
    this.#pending = new Set(claims.filter(({ kind }) => PENDING.includes(kind)));
  }

  ofKind(...kinds: Claim['kind'][]): Entry[] {
    return kinds.flatMap((kind) => this.entries.filter(([claim]) => claim.kind === kind));
  }

  keepWhatStands(): void {
    for (const [, share] of this.ofKind('resting', 'held')) share.verdict = 'go';
    for (const [claim, share] of this.ofKind('resting', 'waiting', 'held')) this.#reserve(share, claim.keeps);
  }

  serveThoseUnderWay(): void {
    const [yielders, underWay] = [chooseYielders(this.gpus, this.claims), this.ofKind(...CHANGING)];
    for (const [claim, share] of underWay) {
      // A rollback goes first, but what it would add on its way waits its turn as a scale-up.
      if (yielders.has(claim) || (claim.kind === 'returning' && grows(claim))) {
        share.verdict = 'yield';
        this.#reserve(share, claim.keeps);
      } else this.#admit(share, claim.peakWithin(share.reserved + Math.max(0, this.#free)));
    }
    for (const [claim, share] of this.ofKind('rolling')) this.#reserve(share, claim.keeps);
    this.#isBlocked = underWay.some(([, { verdict }]) => verdict !== 'go');
  }

  grantRises(): void {
    for (const [{ rise }, share] of this.#isBlocked ? [] : this.entries.filter(([claim]) => claim.rise > 0)) {
      const most = Math.max(0, Math.min(rise, this.#free, this.#freeLater));
      share.rise = nearestAcceptable(0, most, (more) => this.#strandsNone(more));
      this.#reserve(share, share.reserved + share.rise);
      this.#freeLater -= share.rise;
    }
  }

  startInTurn(queue: readonly Entry[]): void {
    const finalSize = sum(this.claims, ({ after }) => after);
    const mostSpare = this.gpus - sum(this.claims, ({ before, after }) => Math.min(before, after));
    for (const [claim, share] of queue) {
      const alone = mostSpare + Math.min(claim.before, claim.after);
      if ((grows(claim) && finalSize > this.gpus) || claim.peakWithin(alone) === undefined) {
        share.verdict = 'refuse';
        this.#pending.delete(claim);
      } else this.#tryToStart(claim, share);
    }
  }

  /** With nothing under way and nobody to wait for, no later pass would give another answer. */
  refuseEndlessWaits(): void {
    const moves = ([claim, { verdict, reserved }]: Entry): boolean =>
      claim.held > claim.recorded ||
      (verdict === 'yield' ? claim.returnsWithin(reserved) : verdict === 'go' && claim.kind !== 'resting');
    if (this.entries.some(moves)) return;
    for (const [, share] of this.entries) if (share.verdict !== 'go') share.verdict = 'refuse';
  }

  #tryToStart(claim: Claim, share: Share): void {
    const peak = claim.peakWithin(claim.keeps + this.#freeLater);
    if (peak === undefined || !this.#strandsNone(claim.after - claim.before, claim)) return;
    if ((this.#isBlocked && peak > share.reserved) || !this.#admit(share, peak)) {
      this.#isBlocked = true;
      return;
    }
    this.#pending.delete(claim);
    this.#freeLater -= claim.after - claim.keeps;
  }

  #reserve(share: Share, wanted: number): void {
    const more = Math.max(0, Math.min(wanted - share.reserved, this.#free));
    share.reserved += more;
    this.#free -= more;
  }

  #admit(share: Share, peak: number | undefined): boolean {
    if (peak === undefined || peak - share.reserved > Math.max(0, this.#free)) return false;
    this.#reserve(share, peak);
    share.verdict = 'go';
    return true;
  }

  /** Growth is for good, so it must not take the room that a rollout in the queue needs. */
  #strandsNone(growth: number, own?: Claim): boolean {
    if (growth <= 0) return true;
    const all = [...this.#pending];
    const others = all.filter((claim) => claim !== own);
    return stranded(others, this.#freeLater - growth) <= stranded(all, this.#freeLater);
  }
}

function startedFirst([a]: Entry, [b]: Entry): number {
  return Math.sign(b.progress) - Math.sign(a.progress) || Number(grows(a)) - Number(grows(b));
}

/** Shares out a pool: to rollbacks, rollouts under way, scale-ups, and then the queue. `claims` come in a stable order. */
export function sharePool(gpus: number, claims: readonly Claim[]): Map<Claim, Share> {
  const pool = new Allotment(gpus, claims);
  pool.keepWhatStands();
  pool.serveThoseUnderWay();
  pool.startInTurn(pool.ofKind('growing'));
  pool.grantRises();
  pool.startInTurn(pool.ofKind('waiting').sort(startedFirst));
  pool.refuseEndlessWaits();
  return new Map(pool.entries);
}
