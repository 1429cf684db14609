import { unlessEmpty, withoutUndefined } from '../base/records.js';
import { courseOf } from '../history/course.js';
import type { Notified } from '../ledger/ledger.js';
import type { Rejection } from '../ledger/policy-state.js';
import { isRefusal } from '../policy/decide-on-evidence.js';
import { isRejected } from '../project/desired-generation.js';
import type { GraphAssessment } from '../rollout/assess-graph.js';
import type { LedgerChange } from '../rollout/next-change.js';
import type { GraphStatus, StatusReason } from '../rollout/status.js';

export type EventKind = 'started' | 'awaiting-promotion' | 'stalled' | 'going-back' | 'done' | 'went-back';

export interface RolloutEvent {
  readonly kind: EventKind;
  /** What is rolling, such as `1.3.0 -> 1.4.0`. Absent for a stall outside any rollout. */
  readonly change?: string;
  readonly message: string;
  readonly details: readonly string[];
}

/** One graph as it is now, and what is about to be committed for it. */
export interface Moment {
  readonly assessed: GraphAssessment;
  readonly status: GraphStatus;
  readonly change?: LedgerChange;
  /** Its wait is known to be more than a moment's. */
  readonly isLasting: boolean;
}

type Told = Pick<Notified, 'rollout' | 'waits'>;

export interface News {
  readonly told: Told;
  readonly event?: RolloutEvent;
}

/** These are not a step that is late, so another step, as of an autoscaler, is no reason to tell of them again. */
const VERDICTS: readonly StatusReason[] = ['CanaryFailed', 'ModelsDropped', 'DgdFailed'];

function rejectionIn({ assessed: { graph }, change }: Moment): Rejection | undefined {
  const ledger = change ? change.ledger : graph.ledger;
  return isRejected({ ...graph, ledger }) ? ledger?.policy?.candidate?.rejection : undefined;
}

/** Not the last commit, but the time when it is live and every replica serves. */
function ending({ status, change }: Moment, { rollout }: Told): News | undefined {
  const isRemoved = change !== undefined && !change.ledger;
  const isRolledBack = status.reason === 'RolledBack';
  if (!isRemoved && !isRolledBack && status.state !== 'done') return undefined;
  const wentBack = isRolledBack || status.generation === rollout?.from;
  // Otherwise the note is left from before a time when nobody notified.
  if (!rollout || (status.generation !== rollout.to && status.generation !== rollout.from)) return { told: {} };
  const message = isRemoved ? 'It has left the source, and its workers are gone.' : status.message;
  return { told: {}, event: { kind: wentBack ? 'went-back' : 'done', change: rollout.change, message, details: [] } };
}

function start(moment: Moment, { rollout: open }: Told): News | undefined {
  const course = moment.change && courseOf(moment.change);
  if (!course || rejectionIn(moment)) return undefined;
  const { asked: to, change } = course;
  const from = moment.assessed.graph.ledger?.generations.find(({ id }) => id !== to)?.id;
  if (from === undefined || to === open?.from || (to === open?.to && !open.goesBack)) return undefined;
  const message = to === null ? `Generation ${from} is drained.` : `Generation ${to} replaces ${from}.`;
  return { told: { rollout: { from, to, change } }, event: { kind: 'started', change, message, details: [] } };
}

function turnBack(moment: Moment, { rollout }: Told): News | undefined {
  const rejection = rejectionIn(moment);
  const { generation } = moment.status;
  if (!rollout || rollout.goesBack || !(rejection?.goesBack || generation === rollout.from)) return undefined;
  const message = rejection
    ? `Generation ${generation} ${rejection.cause}.`
    : `The source asks for generation ${generation} again.`;
  return {
    told: { rollout: { ...rollout, goesBack: true } },
    event: { kind: 'going-back', change: rollout.change, message, details: rejection?.evidence ?? [] },
  };
}

/** The kind of wait, and what tells it from the last of that kind. A pod that flaps changes neither. */
function waitIn({ assessed, status, isLasting }: Moment, { rollout }: Told): [string, string] | undefined {
  const { state, reason, generation, sequence, canary } = status;
  if (reason === 'AwaitingPromotion') return [reason, `${generation} at step ${canary?.step}`];
  const isRefused = isRefusal(assessed.decision);
  if (state !== 'stalled' || !reason || !(isRefused || isLasting || rollout)) return undefined;
  return isRefused || VERDICTS.includes(reason)
    ? [reason, `${generation}`]
    : ['Late', `${generation} at sequence ${sequence}`];
}

function wait(moment: Moment, told: Told): News {
  const { assessed, status } = moment;
  // After `retry`, the same workers can fail again.
  const { CanaryFailed: _retried, ...others } = told.waits ?? {};
  const waits = isRejected(assessed.graph) ? (told.waits ?? {}) : others;
  const [kind, which = ''] = waitIn(moment, told) ?? [];
  if (kind === undefined || waits[kind] === which)
    return { told: moment.change ? withoutUndefined({ ...told, waits: unlessEmpty(waits) }) : told };
  const { state, message, details } = status;
  return {
    told: { ...told, waits: { ...waits, [kind]: which } },
    event: {
      kind: state === 'stalled' ? 'stalled' : 'awaiting-promotion',
      change: told.rollout?.change,
      message,
      details,
    },
  };
}

/** The next event that has not been told, if any, and what will have been told after it. */
export function newsOf(moment: Moment, told: Told): News {
  return start(moment, told) ?? turnBack(moment, told) ?? ending(moment, told) ?? wait(moment, told);
}
