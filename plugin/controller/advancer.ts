import type { InputError } from '../../generators/base/diagnostics.js';
import { namespacedName } from '../../generators/kube/object-name.js';
import { isMismatch } from '../../generators/rollout/next-change.js';
import { endOperation } from '../cluster/argocd.js';
import type { Cluster } from '../cluster/client.js';
import { recordEvent } from '../cluster/events.js';
import type { Workspace } from '../git/workspace.js';
import { say, sayWarningsOnce } from '../system/terminal.js';
import { bestEffort, recordSteps, refreshSyncers } from './announce.js';
import { commitChanges, describeChange, type FolderChange } from './commit-changes.js';
import { MAX_ATTEMPTS, outrunError } from './edit-ledgers.js';
import { loadFolders, type Folder, type Folders } from './folders.js';
import { reasonToEndSync, wasSyncEnded } from './held-sync.js';
import { NamespaceAccess } from './namespace-access.js';
import { isUnseen, surveyFolders, warnUnreadableApplication, type GraphAssessment } from './survey.js';

export interface Round {
  /** As they were before the commit. */
  readonly surveys: readonly GraphAssessment[];
  /** Those that were committed. */
  readonly changes: readonly FolderChange[];
  /** The paths of the folders whose Argo CD operation is being ended. They take no step until it has. */
  readonly held: ReadonlySet<string>;
}

/** Observes, decides and commits. It keeps nothing between rounds that Git and the cluster do not hold. */
export class Advancer {
  folders: readonly Folder[] = [];
  errors: readonly InputError[] = [];
  readonly #workspace: Workspace;
  readonly #cluster: Cluster;
  readonly #options: { readonly recursive?: boolean; readonly argocdNamespace: string };
  readonly #access: NamespaceAccess;
  #loaded?: Folders;
  /** The paths of the folders whose source may have moved since their rendered output was committed. */
  #owesOutput = new Set<string>();

  constructor(workspace: Workspace, cluster: Cluster, options: { recursive?: boolean; argocdNamespace: string }) {
    this.#workspace = workspace;
    this.#cluster = cluster;
    this.#options = options;
    this.#access = new NamespaceAccess(cluster);
  }

  /** Catches up with the branch, and reads the folders again if it has moved. */
  async sync(): Promise<void> {
    if ((await this.#workspace.sync()) || !this.#loaded) {
      [this.#loaded, this.folders] = [undefined, []];
      this.#loaded = await loadFolders(this.#workspace, this.#options.recursive);
      for (const { project } of this.#loaded.folders) sayWarningsOnce(project.warnings);
      this.#owesOutput = new Set(this.#workspace.outDir ? this.#loaded.folders.map(({ path }) => path) : []);
    }
    ({ folders: this.folders, errors: this.errors } = await this.#access.withoutForbidden(this.#loaded));
  }

  /** The paths of the folders in which a round would do something, going by these surveys. */
  due(surveys: readonly GraphAssessment[]): Set<string> {
    const unfit = this.#unfitToRender(surveys);
    const acting = surveys.filter(
      (survey) => survey.change ?? (wasSyncEnded(survey) || isUnseen(survey) || reasonToEndSync(survey)),
    );
    const owing = this.folders.filter(({ path }) => this.#owesOutput.has(path));
    const paths = [...acting.map(({ folder }) => folder), ...owing].map(({ path }) => path);
    return new Set(paths.filter((path) => !unfit.has(path)));
  }

  /** Takes the next step in these folders, or in all. If someone commits first it decides again, and never rebases. */
  async round(paths?: ReadonlySet<string>): Promise<Round> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const folders = this.folders.filter(({ path }) => !paths || paths.has(path));
      const surveys = await surveyFolders(this.#cluster, folders, this.#options.argocdNamespace);
      const held = await this.#endHeldOperations(surveys);
      const unfit = this.#unfitToRender(surveys);
      const free = folders.filter(({ path }) => !held.has(path) && !unfit.has(path));
      const changes = await this.#commit(
        free,
        surveys.filter(({ folder }) => free.includes(folder)),
      );
      if (changes) return { surveys, changes, held };
      await this.sync();
    }
    throw outrunError(this.#workspace);
  }

  /** Output from a stale ledger, as when the bot's branch was deleted, would start an old generation beside the live one. */
  #unfitToRender(surveys: readonly GraphAssessment[]): Set<string> {
    const mismatched = this.#workspace.outDir
      ? surveys.filter((survey) => isMismatch(survey.decision) && !survey.change && !isUnseen(survey))
      : [];
    return new Set(mismatched.map(({ folder }) => folder.path));
  }

  /** Gives the folders whose Application is being stopped. A commit there now would start the held sync anew. */
  async #endHeldOperations(surveys: readonly GraphAssessment[]): Promise<Set<string>> {
    const held = new Set<string>();
    for (const survey of surveys) {
      const { application, sequenceConfigMap, folder } = survey;
      if (application?.status.operationState?.phase === 'Terminating') held.add(folder.path);
      const reason = reasonToEndSync(survey);
      if (!application || !reason || held.has(folder.path)) continue;
      held.add(folder.path);
      const message = `the sync of Application ${namespacedName(application.metadata)}: ${reason}`;
      if (this.#workspace.options.dryRun) say(`Would end ${message}`);
      else if (await endOperation(this.#cluster, application).catch(warnUnreadableApplication)) {
        say(`Ended ${message}`);
        const event = { type: 'Warning', reason: 'SyncEnded', message: `Ended ${message}` } as const;
        if (sequenceConfigMap) await bestEffort(recordEvent(this.#cluster, sequenceConfigMap, event));
      }
    }
    return held;
  }

  /** Gives the changes that it committed, or undefined if someone else committed first. */
  async #commit(folders: readonly Folder[], surveys: readonly GraphAssessment[]): Promise<FolderChange[] | undefined> {
    const { dryRun, push } = this.#workspace.options;
    const changes = surveys.flatMap(({ folder, change }) => (change ? [{ ...change, folder }] : []));
    const owing = folders.filter(({ path }) => this.#owesOutput.has(path));
    const result =
      dryRun || changes.length + owing.length === 0 ? undefined : await commitChanges(this.#workspace, changes, owing);
    if (result?.publication === 'outrun') return undefined;
    for (const { path } of owing) this.#owesOutput.delete(path);
    if (dryRun) for (const change of changes) say(`Would commit ${describeChange(change)}`);
    if (result?.publication !== 'committed') return [];

    const updated = (folder: Folder): Folder => result.changed.find(({ path }) => path === folder.path) ?? folder;
    this.folders = this.folders.map(updated);
    this.#loaded &&= { ...this.#loaded, folders: this.#loaded.folders.map(updated) };
    for (const change of changes) say(`Committed ${describeChange(change)}`);
    if (changes.length === 0) say(`Committed the rendered output to ${this.#workspace.branch}`);
    if (push) {
      await refreshSyncers(
        this.#cluster,
        surveys.filter(({ folder, change }) => change ?? owing.includes(folder)),
      );
      await recordSteps(this.#cluster, surveys);
    }
    return changes;
  }
}
