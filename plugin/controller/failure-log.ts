import { ClusterError } from '../cluster/cluster-error.js';
import { messageOf, say } from '../system/terminal.js';

const REPEAT_MS = 600_000;

/** In an outage every request fails, each in its own words. A refusal is news, since waiting will not cure it. */
function kindOf(error: unknown): string | number {
  if (!(error instanceof ClusterError)) return messageOf(error);
  const { status = 500 } = error;
  return status === 429 ? 500 : Math.min(status, 500);
}

/** Tells of each kind of failure in one cluster's loop when it begins, rarely after that, and of an outage's end. */
export class FailureLog {
  readonly #said = new Map<string | number, { readonly error: unknown; readonly at: number }>();

  constructor(private readonly context = '') {}

  /** Gives the error that was told for this kind, so that statuses which quote it stay the same. */
  note(error: unknown): unknown {
    const said = this.#said.get(kindOf(error));
    if (said && Date.now() - said.at < REPEAT_MS) return said.error;
    this.#said.set(kindOf(error), { error, at: Date.now() });
    say(
      `warning: ${error instanceof ClusterError ? `context ${this.context}: ` : ''}${messageOf(error)}; trying again`,
    );
    return error;
  }

  noteSuccess(): void {
    if ([...this.#said.values()].some(({ error }) => error instanceof ClusterError))
      say(`The cluster of context ${this.context} can be read again.`);
    this.#said.clear();
  }
}
