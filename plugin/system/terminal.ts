import { formatDiagnostic, InputError, type Diagnostic } from '../../generators/base/diagnostics.js';

/** Masks the user and password of any URL. Git echoes them in errors, and a password may hold a slash. */
export function withoutCredentials(text: string): string {
  return text.replace(/([a-z][a-z0-9+.-]{0,30}:\/\/)(?:[^\s/:]*:\S*|[^\s/]+)@/gi, '$1***@');
}

/** Keeps users' text from moving the cursor or recolouring a terminal. */
export function withoutControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

export function messageOf(error: unknown): string {
  return withoutCredentials(error instanceof Error ? error.message.trim() : String(error));
}

/** A reader that has gone, as `head` does, must not end the command early or change its exit code. */
function unlessClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
}

function write(stream: NodeJS.WriteStream, text: string, onDone?: () => void): void {
  if (stream.listenerCount('error') === 0) stream.on('error', unlessClosedPipe);
  stream.write(text, onDone);
}

/** Data, which alone goes to stdout. */
export function print(text: string): void {
  write(process.stdout, text);
}

/** Waits for the reader, so that a large output is never in memory whole. */
export async function printChunks(chunks: Iterable<string>): Promise<void> {
  for (const chunk of chunks) await new Promise<void>((resume) => write(process.stdout, chunk, resume));
}

let beforeSay: (() => void) | undefined;

/** Lets a display that redraws itself get out of the way of each line. */
export function onSay(listener: (() => void) | undefined): void {
  beforeSay = listener;
}

/** Progress, warnings and errors. */
export function say(line: string): void {
  beforeSay?.();
  write(process.stderr, `${withoutControls(withoutCredentials(line))}\n`);
}

/** For what a long-running command does, or finds. */
export function log(line: string): void {
  say(`${new Date().toISOString().replace(/\.\d+/, '')} ${line}`);
}

export function sayError(error: unknown): void {
  if (error instanceof InputError) for (const diagnostic of error.faults) say(`error: ${formatDiagnostic(diagnostic)}`);
  else say(`error: ${process.env.WAVEGATE_DEBUG && error instanceof Error ? error.stack : messageOf(error)}`);
}

export function sayWarnings(warnings: readonly Diagnostic[]): void {
  for (const warning of warnings) say(`warning: ${formatDiagnostic(warning)}`);
}

const said = new Set<string>();

/** For a warning that a long-running command would otherwise repeat on every pass. */
export function sayOnce(line: string): void {
  if (!said.has(line)) say(line);
  said.add(line);
}

export function sayWarningsOnce(warnings: readonly Diagnostic[]): void {
  for (const warning of warnings) sayOnce(`warning: ${formatDiagnostic(warning)}`);
}

export function describeNetworkFailure(error: unknown): string {
  const message = messageOf(error);
  const isUntrusted = /self-signed certificate|unable to (get|verify) .*certificate/.test(message);
  return isUntrusted ? `${message}: if its CA is your own, name that file in NODE_EXTRA_CA_CERTS` : message;
}
