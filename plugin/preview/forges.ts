import { fetch, ProxyAgent, type Response } from 'undici';
import * as z from 'zod';
import { InputError, parseWith } from '../../generators/base/diagnostics.js';
import { fieldsOf } from '../../generators/base/records.js';
import { proxyFor } from '../system/proxy.js';
import { secondsAskedBy, withRetries, type Passing } from '../system/retry.js';
import { describeNetworkFailure } from '../system/terminal.js';

const PAGE_SIZE = 100;
const TIMEOUT_MS = 30_000;
const MAX_RETRY_AFTER_SECONDS = 60;
const MAX_MESSAGE_LENGTH = 300;

const Account = z.object({ id: z.number(), type: z.string().optional() });
const Comment = z.object({
  id: z.number(),
  body: z.string().nullish(),
  user: Account.nullish(),
  author: Account.nullish(),
});

/** The comments of one pull request or merge request. */
export interface Thread {
  readonly api: string;
  readonly token: string;
  readonly comments: string;
  readonly edit: { readonly method: string; readonly path: string };
  /** What a refusal most likely means. */
  readonly permission: string;
  readonly hasApps?: boolean;
}

function variable(name: string): string {
  const value = process.env[name]?.trim();
  if (!value) throw new InputError(`${name} is not set: docs/previews.md shows what a job must provide`);
  return value;
}

/** Addresses come from the job's own variables alone, so a self-hosted forge's token is never sent elsewhere. */
export const THREADS = {
  github(number: number): Thread {
    const issues = `repos/${variable('GITHUB_REPOSITORY')}/issues`;
    return {
      api: variable('GITHUB_API_URL'),
      token: variable('GITHUB_TOKEN'),
      comments: `${issues}/${number}/comments`,
      edit: { method: 'PATCH', path: `${issues}/comments` },
      permission: 'the token needs "pull-requests: write", which a pull request from a fork does not get',
      hasApps: true,
    };
  },
  gitlab(number: number): Thread {
    const comments = `projects/${variable('CI_MERGE_REQUEST_PROJECT_ID')}/merge_requests/${number}/notes`;
    return {
      api: variable('CI_API_V4_URL'),
      token: variable('GITLAB_TOKEN'),
      comments,
      edit: { method: 'PUT', path: comments },
      permission: 'GITLAB_TOKEN needs the api scope and the Reporter role',
    };
  },
};

class ForgeError extends InputError implements Passing {
  constructor(
    message: string,
    readonly status?: number,
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}

async function refusalOf(response: Response, request: string, { permission, token }: Thread): Promise<ForgeError> {
  const { status, headers } = response;
  const { message } = fieldsOf(await response.json().catch(() => undefined));
  const words = typeof message === 'string' ? message.replaceAll(token, '***').slice(0, MAX_MESSAGE_LENGTH) : '';
  const isLimited =
    headers.has('retry-after') || headers.get('x-ratelimit-remaining') === '0' || /rate limit/i.test(words);
  const willPass = status >= 500 || status === 429 || (status === 403 && isLimited);
  const hint = !willPass && [401, 403, 404].includes(status) ? `: ${permission}` : '';
  const wait = willPass ? secondsAskedBy(headers.get('retry-after'), MAX_RETRY_AFTER_SECONDS) : undefined;
  return new ForgeError(`${request} gave HTTP ${status}${words && ` (${words})`}${hint}`, status, wait);
}

async function call(thread: Thread, method: string, path: string, body?: string): Promise<unknown> {
  const { api, token } = thread;
  const proxy = proxyFor(api);
  const response = await fetch(`${api}/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: body && JSON.stringify({ body }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
    dispatcher: proxy ? new ProxyAgent(proxy) : undefined,
  }).catch((error: Error) => {
    throw new InputError(
      `${method} ${api}/${path}: ${describeNetworkFailure(error.cause ?? error).replaceAll(token, '***')}`,
    );
  });
  if (response.ok) return response.json();
  throw await refusalOf(response, `${method} ${api}/${path}`, thread);
}

/** Anyone can write the marker, so the author counts too. A GitHub App's token may not ask who it is, but is a bot. */
async function findOwnComment(thread: Thread, marker: string): Promise<number | undefined> {
  const origin = { file: thread.api };
  const account = await call(thread, 'GET', 'user').catch((error: unknown) => {
    // Any other failure must not pass for "no comment yet", which would post a second one.
    const isApp = error instanceof ForgeError && error.status === 403 && error.retryAfterSeconds === undefined;
    if (!isApp || !thread.hasApps) throw error;
  });
  const self = parseWith(Account.optional(), account, origin);
  for (let page = 1; ; page++) {
    const listed = await call(thread, 'GET', `${thread.comments}?per_page=${PAGE_SIZE}&page=${page}`);
    const comments = parseWith(z.array(Comment), listed, origin);
    const own = comments.find(({ body, user, author = user }) => {
      return body?.startsWith(marker) && (self ? author?.id === self.id : author?.type === 'Bot');
    });
    if (own || comments.length < PAGE_SIZE) return own?.id;
  }
}

/** Edits the comment that starts with `marker`, or else posts it. A retry looks again, since a failed post may have landed. */
export function keepComment(thread: Thread, marker: string, body: string): Promise<'Updated' | 'Posted'> {
  return withRetries(async () => {
    const id = await findOwnComment(thread, marker);
    if (id === undefined) await call(thread, 'POST', thread.comments, body);
    else await call(thread, thread.edit.method, `${thread.edit.path}/${id}`, body);
    return id === undefined ? 'Posted' : 'Updated';
  });
}
