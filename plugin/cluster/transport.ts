import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { isFields } from '../../generators/base/records.js';
import { secondsAskedBy, withRetries } from '../system/retry.js';
import { describeNetworkFailure, messageOf } from '../system/terminal.js';
import { ClusterError, hasStatus } from './cluster-error.js';
import type { Credentials } from './credentials.js';

const MAX_RETRY_AFTER_SECONDS = 10;

export interface ApiRequest {
  /** What is being attempted, for errors: "list pods in inference". */
  readonly action: string;
  readonly method?: string;
  readonly path: string;
  readonly query?: Record<string, string | undefined>;
  readonly body?: unknown;
  readonly contentType?: string;
  /** For each attempt, from getting credentials to the last byte. */
  readonly timeoutSeconds: number;
  readonly signal?: AbortSignal;
}

function urlOf(server: string, { path, query = {} }: ApiRequest): URL {
  const url = new URL(server + path);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  return url;
}

async function open(url: URL, options: RequestOptions, request: ApiRequest): Promise<IncomingMessage> {
  const { method = 'GET', contentType = 'application/json' } = request;
  const body = Buffer.from(request.body === undefined ? '' : JSON.stringify(request.body));
  const outgoing = (url.protocol === 'http:' ? http : https).request(url, { ...options, method });
  outgoing.setHeader('accept', 'application/json').setHeader('user-agent', 'wavegate');
  if (body.length > 0) outgoing.setHeader('content-type', contentType).setHeader('content-length', body.length);
  try {
    return await new Promise((answered, failed) => outgoing.on('response', answered).on('error', failed).end(body));
  } catch (error) {
    // The server may close a pooled connection just as it is taken. A write might have been applied, so only reads repeat.
    if (outgoing.reusedSocket && method === 'GET' && !options.signal?.aborted) return open(url, options, request);
    throw error;
  }
}

async function describeApiRefusal(response: IncomingMessage): Promise<string> {
  const body = await text(response);
  const status: unknown = response.headers['content-type']?.includes('json') && body && JSON.parse(body);
  return isFields(status) && typeof status.message === 'string' ? status.message : (response.statusMessage ?? '');
}

async function rejectOnAbort(signal: AbortSignal): Promise<never> {
  if (!signal.aborted) await once(signal, 'abort');
  throw signal.reason;
}

type Reader<Result> = (response: IncomingMessage) => Promise<Result>;

async function sendOnce<Result>(credentials: Credentials, request: ApiRequest, read: Reader<Result>): Promise<Result> {
  const { action, signal, timeoutSeconds } = request;
  const attempt = new AbortController();
  const abort = (): void => attempt.abort();
  const timer = setTimeout(abort, timeoutSeconds * 1000);
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    const options = await Promise.race([credentials.current(), rejectOnAbort(attempt.signal)]);
    const response = await open(urlOf(credentials.server, request), { ...options, signal: attempt.signal }, request);
    const status = response.statusCode ?? 0;
    if (status < 300) return await read(response);
    const asked = response.headers['retry-after'];
    const wait =
      status === 429 || (status >= 500 && asked) ? secondsAskedBy(asked, MAX_RETRY_AFTER_SECONDS) : undefined;
    throw new ClusterError(`cannot ${action}: ${await describeApiRefusal(response)} (HTTP ${status})`, status, wait);
  } catch (error) {
    if (error instanceof ClusterError) throw error;
    const timedOut = attempt.signal.aborted && !signal?.aborted;
    // A host with several addresses fails with one error for each, and no message of its own.
    const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
    const reason = timedOut ? `no answer within ${timeoutSeconds} s` : describeNetworkFailure(cause);
    throw new ClusterError(messageOf(`cannot ${action} at ${credentials.server}: ${reason}`));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}

/** Sends a request and gives a successful response to `read`. Any failure is a ClusterError. */
export function send<Result>(credentials: Credentials, request: ApiRequest, read: Reader<Result>): Promise<Result> {
  const patiently = (): Promise<Result> => withRetries(() => sendOnce(credentials, request, read), request.signal);
  return patiently().catch((error: unknown) => {
    if (!hasStatus(error, 401)) throw error;
    credentials.discard();
    return patiently();
  });
}
