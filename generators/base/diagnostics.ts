import type * as z from 'zod';

export type FieldPath = readonly PropertyKey[];

/** Where a document came from. Finding a line can cost a second parse, so it waits until a fault needs one. */
export interface Origin {
  readonly file: string;
  /** The line of the field, or of its nearest ancestor that exists. */
  readonly lineOf?: (path: FieldPath) => number | undefined;
}

/** A document as parsed, before any schema has seen it. */
export interface RawDocument {
  readonly value: unknown;
  readonly origin: Origin;
}

/** An error or a warning about the user's input. The message says what is wrong and what to do. */
export interface Diagnostic {
  readonly message: string;
  readonly origin?: Origin;
  readonly path?: FieldPath;
  /** The file is sound, but a later release wrote it, so nothing may replace it. */
  readonly isFromNewerRelease?: true;
}

/** Where the user wrote something. */
export type SourceLocation = Omit<Diagnostic, 'message'>;

export function within({ origin, path = [] }: SourceLocation, ...keys: PropertyKey[]): SourceLocation {
  return { origin, path: [...path, ...keys] };
}

export function formatPath(path: FieldPath): string {
  return path
    .map((key, position) => {
      if (typeof key === 'number') return `[${key}]`;
      const name = String(key);
      if (!/^[\w-]+$/.test(name)) return `[${JSON.stringify(name)}]`;
      return position === 0 ? name : `.${name}`;
    })
    .join('');
}

/** `file:line: field: message`, less the parts that are unknown. */
export function formatDiagnostic({ message, origin, path = [] }: Diagnostic): string {
  const line = origin?.lineOf?.(path);
  const place = origin && (line === undefined ? origin.file : `${origin.file}:${line}`);
  return [place, formatPath(path), message].filter(Boolean).join(': ');
}

/** Something that the user can put right. It is shown without a stack trace. */
export class InputError extends Error {
  readonly faults: readonly Diagnostic[];

  constructor(faults: string | Diagnostic | readonly Diagnostic[]) {
    const list = typeof faults === 'string' ? [{ message: faults }] : [faults].flat();
    super(list.map(formatDiagnostic).join('\n'));
    this.name = 'InputError';
    this.faults = list;
  }
}

/** Gathers faults, so that one run lists them all. */
export class Diagnostics {
  readonly errors: Diagnostic[];
  readonly warnings: Diagnostic[];

  constructor(errors: readonly Diagnostic[] = [], warnings: readonly Diagnostic[] = []) {
    this.errors = [...errors];
    this.warnings = [...warnings];
  }

  error(diagnostic: Diagnostic): void {
    this.errors.push(diagnostic);
  }

  warn(diagnostic: Diagnostic): void {
    this.warnings.push(diagnostic);
  }

  /** The result of `work`, or undefined once its InputError is recorded. */
  attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.errors.push(...error.faults);
      return undefined;
    }
  }

  throwErrors(): void {
    if (this.errors.length > 0) throw new InputError(this.errors);
  }
}

const YAML_NAMES: Record<string, string> = {
  object: 'a mapping',
  record: 'a mapping',
  array: 'a list',
  int: 'a number',
  string: 'text',
};

function nameOfType(type: string): string {
  return YAML_NAMES[type] ?? `a ${type}`;
}

/** The text itself is left out, since it may be a Secret's. */
function adviceOnText(text: string, expected: string): string {
  if (text.startsWith('${')) return 'fill in the placeholder';
  if (expected === 'number' && /^\d/.test(text)) return 'write it with no quotes, unit or comma';
  return expected === 'array' ? 'put it in brackets, or after a dash' : 'check its quotes and indentation';
}

function faultsOfIssue(issue: z.core.$ZodIssue, origin: Origin, at: FieldPath): Diagnostic[] {
  const path = [...at, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({ origin, path: [...path, key], message: 'unknown field: correct or remove it' }));
  }
  if (issue.code === 'invalid_type' && issue.input === undefined) {
    return [{ origin, path, message: `missing: add a value of type ${issue.expected}` }];
  }
  if (issue.code === 'invalid_type' && issue.expected === 'string' && /^(number|boolean)$/.test(typeof issue.input)) {
    const message = `expected text, but YAML reads this as the ${typeof issue.input} ${String(issue.input)}: put it in quotes`;
    return [{ origin, path, message }];
  }
  if (issue.code === 'invalid_type' && typeof issue.input === 'string') {
    const advice = adviceOnText(issue.input, issue.expected);
    return [{ origin, path, message: `expected ${nameOfType(issue.expected)}, but found text: ${advice}` }];
  }
  if (issue.code === 'invalid_type' && typeof issue.input === 'object') {
    const found = issue.input === null ? 'nothing' : Array.isArray(issue.input) ? 'a list' : 'a mapping';
    const message = `expected ${nameOfType(issue.expected)}, but found ${found}: check its dashes and indentation`;
    return [{ origin, path, message }];
  }
  return [{ origin, path, message: issue.message }];
}

/** Parses outside data, or throws every fault in it. `at` is where the value stands in its document. */
export function parseWith<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  origin: Origin,
  at: FieldPath = [],
): z.output<Schema> {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  throw new InputError(result.error.issues.flatMap((issue) => faultsOfIssue(issue, origin, at)));
}

/** Takes the faults of one document. */
export interface Report {
  error(path: FieldPath, message: string): void;
  warn(path: FieldPath, message: string): void;
}

export function reportOn(origin: Origin, diagnostics: Diagnostics): Report {
  return {
    error: (path, message) => diagnostics.error({ origin, path, message }),
    warn: (path, message) => diagnostics.warn({ origin, path, message }),
  };
}
