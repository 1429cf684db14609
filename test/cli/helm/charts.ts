import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../../support/cli.js';

const top = join(PROJECT, 'examples/helm');

/** The files of examples/helm, by path. */
export const EXAMPLE: Record<string, string> = Object.fromEntries(
  (readdirSync(top, { recursive: true }) as string[])
    .filter((path) => statSync(join(top, path)).isFile())
    .map((path) => [path, readFileSync(join(top, path), 'utf8')]),
);

export const TEMPLATE = 'chart/templates/graph.yaml';
export const SCHEMA = 'chart/values.schema.json';

/** The example, with no schema to catch a slip first. */
export const LAX = { ...EXAMPLE, [SCHEMA]: '{}' };

export const replacing = (path, old, fresh) => ({ [path]: EXAMPLE[path]!.replace(old, fresh) });
export const only = (prefix) => Object.fromEntries(Object.entries(EXAMPLE).filter(([path]) => path.startsWith(prefix)));
export const configMap = (data) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\ndata:\n  ${data}\n`;
