import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  InputError,
  parseWith,
  type Diagnostics,
  type Origin,
  type RawDocument,
} from '../../generators/base/diagnostics.js';
import { fieldsOf } from '../../generators/base/records.js';
import { Config, CONFIG_FILE } from '../../generators/config/config.js';
import { parseSettings } from '../../generators/kube/blanks.js';
import { accessing, displayPath, readText, type FileScope } from '../system/files.js';
import { parseDocuments } from '../yaml/parse.js';
import { CONFIG_LIKE_NAME } from './find-folders.js';

export interface Settings {
  readonly config: Config;
  readonly configOrigin?: Origin;
  readonly writtenKeys: string[];
  /** Known even when other fields are wrong, so that their faults stand alone. */
  readonly namedPaths: string[];
}

/** The folder's wavegate.yaml, if it has one. */
export function findConfig(folder: string, scope: FileScope, diagnostics: Diagnostics): string | undefined {
  const names = accessing(displayPath(folder, scope), () => readdirSync(folder));
  for (const misnamed of names.filter((name) => name !== CONFIG_FILE && CONFIG_LIKE_NAME.test(name))) {
    const file = displayPath(join(folder, misnamed), scope);
    diagnostics.error({ origin: { file }, message: `settings are read from ${CONFIG_FILE} only: rename this file` });
  }
  return names.includes(CONFIG_FILE) ? join(folder, CONFIG_FILE) : undefined;
}

/** The files and folders that the settings' recipe and chart read, as written. */
export function pathsNamedIn(settings: unknown): string[] {
  const { data, layers, file } = fieldsOf(fieldsOf(settings).recipe);
  const { chart, values } = fieldsOf(fieldsOf(settings).helm);
  return [data, layers, file, chart, values].flat().filter((path) => typeof path === 'string');
}

function defaults(): Config {
  return parseWith(Config, {}, { file: CONFIG_FILE });
}

export function parseSettingsDocument(text: string, file: string): RawDocument | undefined {
  const [first, second] = parseDocuments(text, file);
  if (second) throw new InputError({ origin: second.origin, message: 'a second document: keep the settings in one' });
  return first;
}

/** Settings that are absent or broken give the defaults, so that the same run can list the manifests' faults. */
export function readConfig(path: string | undefined, scope: FileScope, diagnostics: Diagnostics): Settings {
  if (path === undefined) return { config: defaults(), writtenKeys: [], namedPaths: [] };
  const file = displayPath(path, scope);
  const document = diagnostics.attempt(() => parseSettingsDocument(readText(path, scope), file));
  const configOrigin = document?.origin ?? { file };
  const value = document?.value ?? {};
  const config = diagnostics.attempt(() => parseSettings(Config, value, configOrigin, diagnostics)) ?? defaults();
  return { config, configOrigin, writtenKeys: Object.keys(fieldsOf(value)), namedPaths: pathsNamedIn(value) };
}
