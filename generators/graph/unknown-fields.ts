import type * as z from 'zod';
import { parseWith, type FieldPath, type Origin, type Report } from '../base/diagnostics.js';
import type { Backend } from '../config/config.js';
import { TARGET_ANNOTATION } from '../kube/keys.js';

/** A field of a DGD, or a value of one, that is a slip or belongs to a later Dynamo. */
export interface UnknownField {
  readonly path: FieldPath;
  readonly value: unknown;
  /** The values that are known, where the field itself is. */
  readonly choices?: readonly unknown[];
}

/** Releases add to these. */
const OPEN_CHOICES: readonly unknown[] = ['type', 'backendFramework'];

type Parent = Record<PropertyKey, unknown>;

function unknownIn(issue: z.core.$ZodIssue): Omit<UnknownField, 'value'>[] {
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => ({ path: [...issue.path, key] }));
  const isChoice = issue.code === 'invalid_value' && OPEN_CHOICES.includes(issue.path.at(-1));
  return isChoice ? [{ path: issue.path, choices: issue.values }] : [];
}

/** Parses a DGD's spec less what is unknown, which goes to `unknown`: what that means depends on the target. */
export function parseKnown<Schema extends z.ZodType>(
  schema: Schema,
  spec: unknown,
  origin: Origin,
  unknown: UnknownField[],
): z.output<Schema> {
  const result = schema.safeParse(spec);
  if (result.success) return result.data;
  const known = structuredClone(spec);
  for (const { path, choices } of result.error.issues.flatMap(unknownIn)) {
    const parent = path.slice(0, -1).reduce((each, key) => each[key] as Parent, known as Parent);
    const key = path.at(-1) ?? '';
    unknown.push({ path: ['spec', ...path], value: parent[key], choices });
    Reflect.deleteProperty(parent, key);
  }
  return parseWith(schema, known, origin, ['spec']);
}

export function reportUnknownFields(unknown: readonly UnknownField[], target: Backend, report: Report): void {
  for (const { path, choices } of unknown) {
    const what = choices ? 'unknown value' : 'unknown field';
    if (target === 'operator') {
      report.warn(
        path,
        `${what}, passed on as it is: check its spelling, that your operator has it, and whether it restarts pods`,
      );
    } else {
      const remedy = choices ? `write one of ${choices.join(', ')}` : 'correct or remove it';
      report.error(
        path,
        `${what}: ${remedy}. If it is from a newer Dynamo, annotate the graph ${TARGET_ANNOTATION}: operator to pass it on`,
      );
    }
  }
}
