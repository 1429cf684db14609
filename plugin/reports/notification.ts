import type { Fields } from '../../generators/base/records.js';
import { clipped } from '../../generators/base/text.js';
import { namespacedName } from '../../generators/kube/manifest.js';
import type { EventKind } from '../../generators/notify/events.js';
import type { Notice } from '../../generators/notify/notices.js';
import { withoutControls, withoutCredentials } from '../system/terminal.js';
import { nextCommand, type Whereabouts } from './next-command.js';

const MAX_LINE_LENGTH = 500;
const MAX_DETAILS = 6;

const HEADLINES: Record<EventKind, string> = {
  started: 'has started a rollout',
  'awaiting-promotion': 'waits for promote',
  stalled: 'has stalled',
  'going-back': 'is going back',
  done: 'has finished its rollout',
  'went-back': 'went back',
};

/** Pods and syncers have a say in these words. */
function oneLine(text: string): string {
  const line = withoutControls(withoutCredentials(text).replace(/\s+/g, ' '));
  return clipped(line, MAX_LINE_LENGTH);
}

/** Slack's links and mentions all need `<`. Other chats take a bare `@channel`, but not with a zero-width space in it. */
function asSlackText(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/(?<![a-z\d])@/gi, '@\u200B');
}

/** The body of a post. Slack reads `text` and the three fields after it. */
export function notificationOf(notice: Notice, commit: string | undefined, whereabouts: Whereabouts): Fields {
  const { id, kind, status } = notice;
  const { path, namespace, name } = status;
  const isWait = kind === 'stalled' || kind === 'awaiting-promotion';
  const change = notice.change && oneLine(notice.change);
  const [message, details] = [oneLine(notice.message), notice.details.slice(0, MAX_DETAILS).map(oneLine)];
  const next = isWait ? nextCommand(status, path, whereabouts) : undefined;
  const headline = `${namespacedName(status)} in ${path} ${HEADLINES[kind]}${change ? `: ${change}` : ''}`;
  const lines = [oneLine(headline), message, ...details, ...(next ? [oneLine(`Next: ${next}`)] : [])];
  return {
    text: asSlackText(lines.join('\n')),
    mrkdwn: false,
    parse: 'none',
    unfurl_links: false,
    id,
    event: kind,
    at: new Date().toISOString(),
    folder: path,
    group: status.group ?? null,
    namespace,
    name,
    generation: status.generation,
    change: change ?? null,
    reason: (isWait && status.reason) || null,
    message,
    details,
    next: next ?? null,
    commit: commit ?? null,
  };
}
