import { shortId } from '../../generators/base/text.js';
import type { GraphHistory, HistoryEvent, PastRollout, RoleScales } from '../../generators/history/fold.js';
import type { History } from '../git/read-history.js';
import { withoutControls } from '../system/terminal.js';
import { subjectOf } from './history-json.js';
import { durationOf } from './status-text.js';

const DETAIL = '    ';

function timeOf(at: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')}Z`;
}

function sourceText(id: string, { commits }: History): string {
  const commit = commits.get(id);
  return `${shortId(id)} ${commit ? `${commit.author}: ${subjectOf(commit)}` : '(not in this clone)'}`;
}

function eventLines(event: HistoryEvent, history: History, indent: string): string[] {
  const { action, commit, summary, evidence, reason, sourceEdit } = event;
  const what = action === 'revert' ? action : `${action} by ${commit.author}`;
  const why = sourceEdit ? sourceText(sourceEdit, history) : (reason ?? summary);
  return [`${indent}${timeOf(commit.at)}  ${what}: ${why}`, ...evidence.map((line) => `${indent}${DETAIL}${line}`)];
}

function endingOf({ outcome, startedAt, endedAt }: PastRollout): string {
  if (outcome === 'delegated') return "left to Dynamo's operator";
  if (endedAt === undefined) return outcome === 'under way' ? outcome : `${outcome}, and on its way back`;
  return `${outcome} after ${durationOf(endedAt - startedAt)}`;
}

function rolloutLines(rollout: PastRollout, history: History): string[] {
  const { from, to, change = `${from} -> ${to}`, sourceEdit, startedAt, events } = rollout;
  return [
    `  ${timeOf(startedAt)}  ${change}: ${endingOf(rollout)}`,
    ...(sourceEdit ? [`${DETAIL}source ${sourceText(sourceEdit, history)}`] : []),
    ...events.flatMap((event) => eventLines(event, history, DETAIL)),
  ];
}

function scalesLine({ role, from, to, min, max, count }: RoleScales): string {
  const times = count === 1 ? 'once' : `${count} times, between ${min} and ${max}`;
  return `  ${role} scaled ${times}: ${from} -> ${to}`;
}

function graphText({ folder, graph, rollouts, events, scales }: GraphHistory, history: History): string {
  const entries = [
    ...rollouts.map((rollout) => ({ at: rollout.startedAt, lines: rolloutLines(rollout, history) })),
    ...events.map((event) => ({ at: event.commit.at, lines: eventLines(event, history, '  ') })),
  ];
  const newestFirst = entries.reverse().sort((left, right) => right.at - left.at);
  const title = folder === '.' ? graph : `${graph} in ${folder}`;
  return [title, ...newestFirst.flatMap(({ lines }) => lines), ...scales.map(scalesLine), ''].join('\n');
}

export function historyText(history: History): string {
  return withoutControls(history.graphs.map((graph) => graphText(graph, history)).join('\n'));
}
