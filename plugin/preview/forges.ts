import * as z from 'zod';
import { InputError, parseWith } from '../../generators/base/diagnostics.js';
import { messageOf } from '../system/terminal.js';

const PAGE_SIZE = 100;
const TIMEOUT_MS = 30_000;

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

async function send({ api, token }: Thread, method: string, path: string, body?: string): Promise<Response> {
  return fetch(`${api}/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: body && JSON.stringify({ body }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new InputError(`${method} ${api}/${path}: ${messageOf(error.cause ?? error).replaceAll(token, '***')}`);
  });
}

async function call(thread: Thread, method: string, path: string, body?: string): Promise<unknown> {
  const response = await send(thread, method, path, body);
  if (response.ok) return response.json();
  const hint = [401, 403, 404].includes(response.status) ? `: ${thread.permission}` : '';
  throw new InputError(`${method} ${thread.api}/${path} gave HTTP ${response.status}${hint}`);
}

/** Anyone can write the marker, so the author counts too. A GitHub App's token may not ask who it is, but is a bot. */
async function findOwnComment(thread: Thread, marker: string): Promise<number | undefined> {
  const origin = { file: thread.api };
  const response = await send(thread, 'GET', 'user');
  // Any other failure must not pass for "no comment yet", which would post a second one.
  if (response.status >= 500) throw new InputError(`GET ${thread.api}/user gave HTTP ${response.status}`);
  const self = response.ok ? parseWith(Account, await response.json(), origin) : undefined;
  for (let page = 1; ; page++) {
    const listed = await call(thread, 'GET', `${thread.comments}?per_page=${PAGE_SIZE}&page=${page}`);
    const comments = parseWith(z.array(Comment), listed, origin);
    const own = comments.find(({ body, user, author = user }) => {
      return body?.startsWith(marker) && (self ? author?.id === self.id : author?.type === 'Bot');
    });
    if (own || comments.length < PAGE_SIZE) return own?.id;
  }
}

/** Edits the comment that starts with `marker`, or else posts it. */
export async function keepComment(thread: Thread, marker: string, body: string): Promise<'Updated' | 'Posted'> {
  const id = await findOwnComment(thread, marker);
  if (id === undefined) await call(thread, 'POST', thread.comments, body);
  else await call(thread, thread.edit.method, `${thread.edit.path}/${id}`, body);
  return id === undefined ? 'Posted' : 'Updated';
}
