import { join } from 'node:path';
import { Diagnostics, formatDiagnostic, type Diagnostic } from '../../generators/base/diagnostics.js';
import { LEDGER_FOLDER, type Syncer } from '../../generators/config/config.js';
import type { Side } from '../../generators/preview/compare-folder.js';
import { renderEndState } from '../../generators/preview/end-state.js';
import { readLedgers } from '../folder/ledger-store.js';
import { loadProject, type LoadedProject } from '../folder/load-project.js';
import { readSource } from '../folder/read-source.js';

export const ABSENT: Side = { errors: [], warnings: [], content: [] };

type Weigh = (project: LoadedProject) => Promise<LoadedProject>;

/** Loads and renders `path` in the temporary checkout `dir`. Its faults become part of the report. */
export async function loadSide(dir: string, path: string, syncer: Syncer, weigh: Weigh): Promise<Side> {
  const scope = { cwd: dir, root: dir };
  const diagnostics = new Diagnostics();
  const textsOf = (faults: readonly Diagnostic[]): string[] =>
    faults.map((diagnostic) => formatDiagnostic(diagnostic).replaceAll(`${dir}/`, ''));
  const loaded = diagnostics.attempt(() => loadProject(`./${path}`, scope));
  const project = loaded && (await weigh(loaded));
  const outcome = project && diagnostics.attempt(() => renderEndState(project, syncer));
  const source = project?.source ?? new Diagnostics().attempt(() => readSource(`./${path}`, scope));
  const ofLedgers = new Diagnostics();
  const ledgers =
    source && !outcome && ofLedgers.attempt(() => readLedgers(join(source.folder, LEDGER_FOLDER), scope, ofLedgers));
  const faultyFiles = new Set(diagnostics.errors.flatMap(({ origin }) => origin?.file ?? []));
  return {
    outcome,
    written: source,
    remains: ledgers && ofLedgers.errors.length === 0 ? { ledgers, faultyFiles, syncer } : undefined,
    errors: textsOf(diagnostics.errors),
    warnings: textsOf(project?.warnings ?? []),
    content: [
      source?.config,
      source?.chart?.values,
      source?.documents.map(({ manifest }) => manifest),
      source?.recipeResults.map(({ value }) => value),
      project?.recipe && outcome?.unowned,
    ],
  };
}
