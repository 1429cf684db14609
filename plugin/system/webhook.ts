import { readFileSync, statSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { Agent, ProxyAgent, request, type Dispatcher } from 'undici';
import * as z from 'zod';
import { InputError } from '../../generators/base/diagnostics.js';
import { withinTime } from './bounded-get.js';
import { proxyFor } from './proxy.js';
import { secondsAskedBy, withRetries, type Passing } from './retry.js';

// The URL is a secret, and a library's error or an endpoint's answer may repeat it. So only codes are passed on.

const MAX_FILE_BYTES = 8192;
const MAX_RETRY_AFTER_SECONDS = 60;

const WebhookUrl = z
  .string()
  .trim()
  .regex(/^\S+$/)
  .pipe(z.url({ protocol: /^https?$/ }));

class PostFailure extends Error implements Passing {
  constructor(
    message: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}

function codeOf(error: unknown): string {
  return String((error as NodeJS.ErrnoException).code ?? 'an unknown error');
}

/** Not even the file is named, since someone will give the URL in its place. */
export function readWebhookUrl(file: string): URL {
  let text: string;
  try {
    const stats = statSync(file);
    text = stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(file, 'utf8') : '';
  } catch (error) {
    throw new InputError(`the file of --notify-url-file cannot be read (${codeOf(error)})`);
  }
  const { data } = WebhookUrl.safeParse(text);
  if (!data) throw new InputError('--notify-url-file must name a regular file that holds one http or https URL');
  return new URL(data);
}

async function answerTo(url: URL, body: string, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
  const proxy = proxyFor(url.href);
  const dispatcher = proxy ? new ProxyAgent(proxy) : new Agent();
  // A request that is still connecting would not heed a signal of its own.
  signal.addEventListener('abort', () => void dispatcher.destroy());
  const login = url.username && Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  const headers = { 'content-type': 'application/json', ...(login && { authorization: `Basic ${login}` }) };
  try {
    const answer = await request(url, { method: 'POST', headers, body, dispatcher });
    answer.body.on('error', () => undefined);
    return answer;
  } finally {
    await dispatcher.destroy();
  }
}

async function postOnce(url: URL, body: string, signal: AbortSignal, pauseSeconds: number): Promise<void> {
  const { statusCode: status, headers } = await answerTo(url, body, signal).catch((error: unknown) => {
    const why = signal.aborted ? 'gave no answer in time' : `cannot be reached (${codeOf(error)})`;
    throw new PostFailure(`the endpoint ${why}`, pauseSeconds);
  });
  if (status < 300) return;
  const asked = secondsAskedBy(String(headers['retry-after']), MAX_RETRY_AFTER_SECONDS);
  const mayPass = status >= 500 || status === 429 || status === 408;
  throw new PostFailure(`the endpoint answered HTTP ${status}`, mayPass ? Math.max(asked, pauseSeconds) : undefined);
}

/** Follows no redirect. Each try reads the file anew, and the pause between tries doubles from a second. */
export function postJson(urlFile: string, body: unknown, stop: AbortSignal): Promise<void> {
  let tries = 0;
  return withRetries(
    () => withinTime(stop, (signal) => postOnce(readWebhookUrl(urlFile), JSON.stringify(body), signal, 2 ** tries++)),
    stop,
  );
}
