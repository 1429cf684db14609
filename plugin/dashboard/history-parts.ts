import { clipped, shortId } from '../../generators/base/text.js';
import type { HistoryEvent, Outcome, PastRollout } from '../../generators/history/fold.js';
import { paragraphOf, type Commit } from '../../generators/history/step-format.js';
import { subjectOf } from '../reports/history-json.js';
import { badge, listOf, markup, table, type Markup, type Part, type Row, type Tone } from '../reports/markup.js';
import { durationOf } from '../reports/status-text.js';
import { timeOf } from './parts.js';
import type { Past } from './past.js';

const MOST = { steps: 50, rollouts: 20, events: 10, characters: 500 };
const TONES: Partial<Record<Outcome, Tone>> = {
  done: 'green',
  'under way': 'blue',
  'rolled back': 'red',
  aborted: 'amber',
};

function newest<Item>(items: readonly Item[] = [], most: number): Item[] {
  return items.slice(-most).reverse();
}

/** Shows a graph's past. All of its text is from commits, so all of it goes through `hide`. */
export class Chronicle {
  constructor(
    private readonly past: Past,
    private readonly hide: (text: string) => string,
  ) {}

  get isUnderWay(): boolean {
    const last = this.past.rollouts?.at(-1);
    return last !== undefined && last.endedAt === undefined;
  }

  whoAsked(generation: string | null): Part {
    const { rollouts, edits, lastEdit } = this.past;
    const last = rollouts?.at(-1);
    const edit = this.isUnderWay && last?.to === generation && edits?.get(last.sourceEdit ?? '');
    if (edit) return markup`<p>Asked for by ${this.#commit(edit)}, at ${timeOf(edit.at)}</p>`;
    return (
      lastEdit && markup`<p>Its folder was last edited by ${this.#commit(lastEdit)}, at ${timeOf(lastEdit.at)}</p>`
    );
  }

  stepsDone(): Part {
    const rows = newest(this.past.steps, MOST.steps).map((step): Row => {
      const { sequence, action, commit } = step;
      const id = markup`<code>${shortId(commit.id)}</code>`;
      return { cells: [`${sequence ?? ''} ${action}`, this.#text(paragraphOf(step).summary), timeOf(commit.at), id] };
    });
    return rows.length > 0 && table('stacked', ['Step', 'What', 'When', 'Commit'], rows);
  }

  history(): Part {
    const { rollouts = [], events = [], scales = [], failure } = this.past;
    if (failure) return markup`<p>It cannot be read: ${this.#text(failure)}</p>`;
    if (rollouts.length + events.length + scales.length === 0)
      return markup`<p class="soft">No rollout is recorded.</p>`;
    const rows = newest(rollouts, MOST.rollouts).map((rollout) => this.#rolloutRow(rollout));
    return [
      rows.length > 0 && table('stacked', ['Rollout', 'Outcome', 'Started', 'Asked for by'], rows),
      rollouts.length > rows.length &&
        markup`<p class="soft"><code>wavegate history</code> lists all ${rollouts.length}.</p>`,
      this.#events(events),
      listOf(
        scales.map(
          ({ role, from, to, min, max }) => `${role} was scaled from ${from} to ${to}, between ${min} and ${max}`,
        ),
      ),
    ];
  }

  #text(text: string): string {
    return clipped(this.hide(text).replaceAll('\n', ' '), MOST.characters);
  }

  #commit(commit: Commit): Markup {
    return markup`<b>${this.#text(commit.author)}</b> in <code>${shortId(commit.id)}</code>: ${this.#text(subjectOf(commit))}`;
  }

  #events(events: readonly HistoryEvent[]): Part {
    return listOf(
      newest(events, MOST.events).map(({ action, commit, reason, summary, evidence, sourceEdit }) => {
        const edit = this.past.edits?.get(sourceEdit ?? '');
        const who = edit ? this.#commit(edit) : `${this.#text(commit.author)}: ${this.#text(reason ?? summary)}`;
        return markup`<b>${action}</b> by ${who} <span class="soft">${timeOf(commit.at)}</span>${listOf(evidence.map((line) => this.#text(line)))}`;
      }),
    );
  }

  #rolloutRow({ from, to, change, outcome, startedAt, endedAt, sourceEdit, events }: PastRollout): Row {
    const edit = this.past.edits?.get(sourceEdit ?? '');
    const cells = [
      [markup`<b>${this.#text(change ?? `${from} -> ${to}`).replaceAll('->', '→')}</b>`, this.#events(events)],
      [badge(TONES[outcome] ?? 'plain', outcome), endedAt !== undefined && `after ${durationOf(endedAt - startedAt)}`],
      timeOf(startedAt),
      edit && this.#commit(edit),
    ];
    return { cells };
  }
}
