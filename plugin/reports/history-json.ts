import type { Fields } from '../../generators/base/records.js';
import type { HistoryEvent, PastRollout } from '../../generators/history/fold.js';
import type { Commit } from '../../generators/history/step-format.js';
import type { History } from '../git/read-history.js';

export function subjectOf({ message }: Commit): string {
  return message.split('\n', 1)[0] ?? '';
}

function timeOf(at: number): string {
  return new Date(at).toISOString().replace('.000', '');
}

function sourceJson(id: string | undefined, { commits }: History): Fields | null {
  if (id === undefined) return null;
  const commit = commits.get(id);
  if (!commit) return { commit: id, at: null, author: null, subject: null };
  return { commit: id, at: timeOf(commit.at), author: commit.author, subject: subjectOf(commit) };
}

function eventJson({ action, commit, summary, evidence, reason, sourceEdit }: HistoryEvent, history: History): Fields {
  const source = sourceJson(sourceEdit, history);
  const { id, at, author } = commit;
  return { action, commit: id, at: timeOf(at), author, summary, evidence, reason: reason ?? null, source };
}

function rolloutJson(rollout: PastRollout, history: History): Fields {
  const { from, to, change, startedAt, endedAt, outcome, commits } = rollout;
  return {
    from,
    to,
    change: change ?? null,
    source: sourceJson(rollout.sourceEdit, history),
    startedAt: timeOf(startedAt),
    endedAt: endedAt === undefined ? null : timeOf(endedAt),
    seconds: endedAt === undefined ? null : (endedAt - startedAt) / 1000,
    outcome,
    commits,
    events: rollout.events.map((event) => eventJson(event, history)),
  };
}

export function historyJson(history: History): Fields {
  const graphs = history.graphs.map(({ folder, graph, rollouts, events, scales }) => {
    const [namespace, name] = graph.split('/');
    return {
      folder,
      namespace,
      name,
      rollouts: rollouts.map((rollout) => rolloutJson(rollout, history)),
      events: events.map((event) => eventJson(event, history)),
      scales,
    };
  });
  return { graphs };
}
