import { spawnSync } from 'node:child_process';
import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { displayPath, readText, TOO_LARGE, type FileScope } from '../system/files.js';
import { Collector, type SourceText } from './collector.js';
import { warnOfMissedImages } from './kustomize-images.js';
import { checkKustomizeInputs } from './kustomize-inputs.js';

const START_FAULTS: Record<string, string> = {
  ENOENT: 'this folder has a kustomization, and the kustomize program is not on PATH: install it',
  ENOBUFS: TOO_LARGE,
};

/** Where kustomize's errors start to quote the input, which may be a Secret's values. */
const QUOTED_SETTINGS = / with config: `[^]*`/;
const QUOTED_TO_THE_END = /( from \[patch| \[(?=[^]*literal source)| node contents| ?: \[\d+ \d| `|map\[)[^]*/;

function* textsOf(paths: Iterable<string>, scope: FileScope): Generator<SourceText> {
  for (const path of paths) yield { file: displayPath(path, scope), text: readText(path, scope) };
}

/** The output of the real `kustomize build`. */
export function buildKustomization(folder: string, scope: FileScope, warnings: Diagnostics): string {
  const { objectFiles, kustomizations, empty } = checkKustomizeInputs(folder, scope);
  if (empty) return '';
  // Kustomize has no limits and names no lines, so its files are read here first.
  const diagnostics = new Diagnostics();
  new Collector(diagnostics).collect(textsOf(objectFiles, scope));
  diagnostics.throwErrors();

  const origin = { file: displayPath(folder, scope) };
  const { error, status, stdout, stderr } = spawnSync('kustomize', ['build', folder], {
    encoding: 'utf8',
    maxBuffer: LIMITS.inputBytes,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  if (error) {
    throw new InputError({
      origin,
      message: START_FAULTS[(error as NodeJS.ErrnoException).code ?? ''] ?? error.message,
    });
  }
  if (status === 0) {
    warnOfMissedImages(kustomizations, stdout, warnings);
    return stdout;
  }
  const reason = stderr
    .trim()
    .replace(/^Error: /m, '')
    .replace(QUOTED_SETTINGS, '')
    .replace(QUOTED_TO_THE_END, ' …');
  throw new InputError({ origin, message: `kustomize build failed: ${reason}` });
}
