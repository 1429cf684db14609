import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../../generators/base/diagnostics.js';
import { LIMITS, MIB } from '../../generators/base/limits.js';

export interface FileScope {
  /** No path or symlink may lead outside this folder. */
  readonly root?: string;
  /** What paths are relative to, in arguments and in faults. By default, the process's own. */
  readonly cwd?: string;
}

export const STDIN_NAME = '<stdin>';
export const TOO_LARGE = `more than ${LIMITS.inputBytes / MIB} MiB of input, which is the limit: split it into several Wavegate folders`;

const ENCODING_BY_MARK: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

export function absolutePath(path: string, { cwd = '.' }: FileScope): string {
  return resolve(cwd, path);
}

export function displayPath(path: string, scope: FileScope): string {
  return relative(absolutePath('.', scope), absolutePath(path, scope)) || '.';
}

export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** Runs `work`, and words a failure of the file system as a fault of `file`. */
export function accessing<Result>(file: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const [, reason] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
    throw reason === undefined ? error : new InputError({ origin: { file }, message: reason });
  }
}

/** A path need not exist yet: then its nearest ancestor that does is resolved. */
function realPathOf(path: string): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync.native(path);
  return join(realPathOf(dirname(path)), basename(path));
}

/** The real path, unless it is outside the root. */
export function confine(path: string, scope: FileScope): string {
  const real = realPathOf(absolutePath(path, scope));
  if (scope.root === undefined || isWithin(realPathOf(absolutePath(scope.root, scope)), real)) return real;
  throw new InputError({
    origin: { file: displayPath(path, scope) },
    message: 'leads outside the root folder: keep all that Wavegate reads inside the repository',
  });
}

/** Without a root nothing is resolved, since a shell's `<(command)` has no real path. */
export function reachable(path: string, scope: FileScope): string {
  return scope.root === undefined ? absolutePath(path, scope) : confine(path, scope);
}

/** A pipe has no size to check beforehand, so reading stops at the limit. */
function readBytes(descriptor: number, file: string): Buffer {
  const stats = fstatSync(descriptor);
  if (stats.isFile() && stats.size <= LIMITS.inputBytes) return readFileSync(descriptor);
  const scratch = Buffer.allocUnsafe(64 * 1024);
  const chunks: Buffer[] = [];
  for (let total = 0; Math.max(stats.size, total) <= LIMITS.inputBytes;) {
    const count = readSync(descriptor, scratch);
    if (count === 0) return Buffer.concat(chunks);
    chunks.push(Buffer.from(scratch.subarray(0, count)));
    total += count;
  }
  throw new InputError({ origin: { file }, message: TOO_LARGE });
}

function decode(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder(ENCODING_BY_MARK[bytes.toString('hex', 0, 2)], { fatal: true }).decode(bytes);
  } catch {
    throw new InputError({ origin: { file }, message: 'not UTF-8 text: save it as UTF-8' });
  }
}

/** A file's text, without its byte order mark. */
export function readText(path: string, scope: FileScope): string {
  const file = displayPath(path, scope);
  const bytes = accessing(file, () => {
    const descriptor = openSync(reachable(path, scope), 'r');
    try {
      return readBytes(descriptor, file);
    } finally {
      closeSync(descriptor);
    }
  });
  return decode(bytes, file);
}

export function readStandardInput(): string {
  return decode(
    accessing(STDIN_NAME, () => readBytes(0, STDIN_NAME)),
    STDIN_NAME,
  );
}
