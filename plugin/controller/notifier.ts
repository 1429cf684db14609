import { namespacedName } from '../../generators/kube/manifest.js';
import type { NoticedChange } from '../../generators/notify/notices.js';
import type { Whereabouts } from '../reports/next-command.js';
import { notificationOf } from '../reports/notification.js';
import { messageOf, say } from '../system/terminal.js';
import { postJson, readWebhookUrl } from '../system/webhook.js';

const MAX_QUEUED = 5000;
/** Well within the 30 s that Kubernetes gives a pod to stop. */
const CLOSING_PATIENCE_MS = 10_000;

/** Posts beside the loop, one at a time, so that events arrive in order and no step waits for one. */
export class Notifier {
  readonly #stop = new AbortController();
  #queue = Promise.resolve();
  #queued = 0;
  #closing?: NodeJS.Timeout;

  constructor(
    private readonly urlFile: string,
    private readonly whereabouts: Whereabouts,
  ) {
    readWebhookUrl(urlFile);
  }

  /** For changes that this very process has committed. */
  send(changes: readonly NoticedChange[], commit: string | undefined): void {
    for (const notice of changes.flatMap((change) => change.notice ?? [])) {
      const what = `the notification "${notice.kind}" of ${namespacedName(notice.status)}`;
      const giveUp = (why: string): void => say(`warning: gave up on ${what}: ${why}`);
      if (this.#queued >= MAX_QUEUED) {
        giveUp(`${MAX_QUEUED} others are waiting`);
        continue;
      }
      const body = notificationOf(notice, commit, this.whereabouts);
      this.#queued++;
      this.#queue = this.#queue
        .then(() => this.#post(body))
        .catch((error: unknown) => giveUp(messageOf(error)))
        .finally(() => this.#queued--);
    }
  }

  /** Waits for what is queued, as long as the endpoint keeps taking it. */
  async close(): Promise<void> {
    this.#closing = setTimeout(() => this.#stop.abort(), CLOSING_PATIENCE_MS);
    await this.#queue;
    clearTimeout(this.#closing);
  }

  async #post(body: unknown): Promise<void> {
    if (this.#stop.signal.aborted) throw new Error('advance is ending');
    await postJson(this.urlFile, body, this.#stop.signal);
    this.#closing?.refresh();
  }
}
