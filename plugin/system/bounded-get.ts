import { setMaxListeners } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import type * as z from 'zod';
import { MIB } from '../../generators/base/limits.js';
import type { Answer } from '../../generators/policy/inquiry.js';

const ANSWER_SECONDS = 5;
const MAX_BODY_BYTES = 4 * MIB;

export type Body = Answer<string> & { readonly status?: number };

/** For a server that is not trusted: no redirect, no retry, bounded in time and size, and none of its words in a problem. */
export async function boundedGet(url: URL, options: RequestOptions, signal: AbortSignal): Promise<Body> {
  try {
    const response = await new Promise<IncomingMessage>((answered, failed) => {
      const request = (url.protocol === 'http:' ? http : https).get(url, { ...options, signal }, answered);
      // With no listener, Node answers a 101 with no event at all, not even when the time is up.
      request.on('error', failed).on('upgrade', answered);
    });
    const status = response.statusCode;
    const chunks: Buffer[] = [];
    let size = 0;
    if (status !== 200) {
      response.destroy();
      return { problem: `it answered HTTP ${status}`, status };
    }
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MAX_BODY_BYTES) return { problem: `its answer is over ${MAX_BODY_BYTES / MIB} MiB` };
      chunks.push(chunk);
    }
    return { value: Buffer.concat(chunks).toString() };
  } catch (error) {
    const { code = 'an unknown error' } = error as NodeJS.ErrnoException;
    return {
      problem: signal.aborted ? `it gave no answer within ${ANSWER_SECONDS} s` : `it cannot be reached (${code})`,
    };
  }
}

/** Gives `work` a signal that aborts when its time is up, or with `stop`. */
export async function withinTime<Result>(
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const limit = new AbortController();
  setMaxListeners(0, limit.signal);
  const abort = (): void => limit.abort();
  const timer = setTimeout(abort, ANSWER_SECONDS * 1000);
  stop.addEventListener('abort', abort);
  try {
    return await work(limit.signal);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
  }
}

export function parsedAs<Value>(schema: z.ZodType<Value>, { value, problem }: Body): Answer<Value> {
  if (problem !== undefined) return { problem };
  try {
    return { value: schema.parse(JSON.parse(value)) };
  } catch {
    return { problem: 'its answer is not in the form expected' };
  }
}
