import { Diagnostics } from '../base/diagnostics.js';
import type { Syncer } from '../config/config.js';
import type { SourceDocument } from '../kube/manifest.js';
import type { Ledger } from '../ledger/ledger.js';
import { buildProject, type Project, type ProjectInput } from '../project/project.js';
import { renderEndState, type EndState } from './end-state.js';

/** A folder's settings and objects, as far as they parse. */
export type Written = Pick<ProjectInput, 'config' | 'configOrigin' | 'writtenKeys' | 'documents'>;

export interface Remains {
  readonly ledgers: readonly Ledger[];
  readonly faultyFiles: ReadonlySet<string>;
  readonly syncer: Syncer;
}

/**
 * A broken folder with its faulty files as the base has them. Leaving them out instead would show a rollout for each
 * graph that mounts one of their ConfigMaps.
 */
export function salvage(
  written: Written | undefined,
  remains: Remains | undefined,
  base: Written | undefined,
  baseProject: Project | undefined,
): EndState | undefined {
  if (!written || !remains) return undefined;
  const { ledgers, faultyFiles, syncer } = remains;
  const isFaulty = ({ origin }: SourceDocument): boolean => faultyFiles.has(origin.file);
  const settings = [written, base].some((side) => faultyFiles.has(side?.configOrigin?.file ?? '')) ? base : written;
  if (!settings) return undefined;
  const documents = [
    ...written.documents.filter((each) => !isFaulty(each)),
    ...(base?.documents.filter(isFaulty) ?? []),
  ];
  return new Diagnostics().attempt(() =>
    renderEndState(buildProject({ ...settings, documents, ledgers, gateTaints: baseProject?.gateTaints }), syncer),
  );
}
