import { createHash, timingSafeEqual } from 'node:crypto';
import express, { type ErrorRequestHandler, type Express, type RequestHandler } from 'express';
import { Histogram, type Registry } from 'prom-client';
import * as z from 'zod';
import { formatDiagnostic, InputError, parseWith } from '../../generators/base/diagnostics.js';
import { RepositoryPath, Revision } from '../git/names.js';
import { HttpError } from '../system/http-error.js';
import { createRegistry, monitoredApp } from '../system/http.js';
import { messageOf } from '../system/terminal.js';
import type { Mirror } from './mirror.js';

const ROUTE = '/api/v1/getparams.execute';
const BODY_LIMIT = '64kb';
/** The message ends up in the ApplicationSet's status, which etcd limits. */
const FAULTS_SHOWN = 10;

/** Strict, since a mistyped `revision` would give another list, and Argo CD deletes what a list leaves out. */
const Parameters = z.strictObject({
  repoURL: z.string().optional(),
  revision: Revision.default('HEAD'),
  path: RepositoryPath.default('.'),
});
const Request = z.object({ input: z.object({ parameters: Parameters.nullish() }).optional() });

export interface GeneratorOptions {
  readonly mirrors: readonly Mirror[];
  /** Called for each request, so that a rotated token needs no restart. */
  readonly token: () => string;
  readonly log: (line: string) => void;
}

function tokenDigest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

function requireToken(token: () => string): RequestHandler {
  return (request, response, next) => {
    let expected: string;
    try {
      expected = `Bearer ${token()}`;
    } catch (cause) {
      throw new Error(`cannot read the token: ${messageOf(cause)}`, { cause });
    }
    if (timingSafeEqual(tokenDigest(request.get('authorization') ?? ''), tokenDigest(expected))) return next();
    response.set('WWW-Authenticate', 'Bearer');
    throw new HttpError(401, 'wrong or missing bearer token');
  };
}

function parametersOf(body: unknown): z.infer<typeof Parameters> {
  if (body === undefined) throw new HttpError(400, 'send a JSON body, with Content-Type: application/json');
  try {
    return parseWith(Request, body, { file: 'request' }).input?.parameters ?? Parameters.parse({});
  } catch (error) {
    throw new HttpError(400, messageOf(error));
  }
}

function withoutGitSuffix(url: string): string {
  return url.replace(/(\.git)?\/?$/, '');
}

/** The request only picks a mirror. What is fetched is always a URL from the configuration. */
function mirrorFor(mirrors: readonly Mirror[], url: string | undefined): Mirror {
  if (url === undefined && mirrors.length > 1) {
    throw new HttpError(400, 'set input.parameters.repoURL: this generator serves several repositories');
  }
  const mirror = mirrors.find(
    (allowed) => url === undefined || withoutGitSuffix(allowed.url) === withoutGitSuffix(url),
  );
  if (!mirror) throw new HttpError(403, `${url} is not among the repositories in the generator's configuration`);
  return mirror;
}

function answerWith(mirrors: readonly Mirror[]): RequestHandler {
  return async (request, response) => {
    const { repoURL, revision, path } = parametersOf(request.body);
    const mirror = mirrorFor(mirrors, repoURL);
    const waiting = new AbortController();
    response.on('close', () => waiting.abort());
    const { commit, elements } = await mirror.list(revision, path, waiting.signal);
    if (elements.length === 0) {
      throw new HttpError(404, `no folder at or below ${path} has a wavegate.yaml or a .wavegate/ at ${revision}`);
    }
    response.json({ output: { parameters: elements.map((element) => ({ ...element, repoURL: mirror.url, commit })) } });
  };
}

function toHttpError(error: Error & { status?: number }): { status: number; message: string } {
  if (!(error instanceof InputError)) return { status: error.status ?? 500, message: messageOf(error) };
  const lines = error.faults.slice(0, FAULTS_SHOWN).map(formatDiagnostic);
  if (error.faults.length > FAULTS_SHOWN) lines.push(`and ${error.faults.length - FAULTS_SHOWN} more`);
  return { status: 422, message: messageOf(lines.join('\n')) };
}

function refuse(log: GeneratorOptions['log']): ErrorRequestHandler {
  return (error, _request, response, _next) => {
    const { status, message } = toHttpError(error);
    log(`answered ${status}: ${JSON.stringify(message)}`);
    response.status(status).json({ message: status === 500 ? "internal error: see the generator's log" : message });
  };
}

function timed(registry: Registry): RequestHandler {
  const seconds = new Histogram({
    name: 'wavegate_generator_request_duration_seconds',
    help: 'How long requests for parameters took, by HTTP status.',
    labelNames: ['code'],
    buckets: [0.1, 0.5, 1, 5, 30, 120],
    registers: [registry],
  });
  return (_request, response, next) => {
    const end = seconds.startTimer();
    response.on('finish', () => end({ code: response.statusCode }));
    next();
  };
}

/** An ApplicationSet plugin generator. Argo CD deletes Applications on a 2xx that omits them, so it is all or an error. */
export function generatorApp({ mirrors, token, log }: GeneratorOptions): Express {
  const registry = createRegistry();
  return monitoredApp(registry)
    .post(ROUTE, timed(registry), requireToken(token), express.json({ limit: BODY_LIMIT }), answerWith(mirrors))
    .use((_request, response) => void response.status(404).json({ message: `the generator answers POST ${ROUTE}` }))
    .use(refuse(log));
}
