import { InputError } from '../../generators/base/diagnostics.js';
import type { FolderProject, ProjectGraph } from '../../generators/project/project.js';
import type { Cluster } from '../cluster/client.js';
import { hasStatus } from '../cluster/cluster-error.js';
import {
  freshObjects,
  namespacesToRead,
  readLiveGraphs,
  resourcesUsedBy,
  type ObjectSource,
} from '../cluster/read-view.js';
import { messageOf } from '../system/terminal.js';

/** A merged folder in a namespace that the account may not read yet must not stop the rollouts of all the others. */
export class NamespaceAccess {
  readonly #source: ObjectSource;
  readonly #permitted = new Set<string>();
  #last?: { readonly projects: readonly FolderProject[]; readonly errors: Map<string, InputError> };

  constructor(cluster: Cluster) {
    this.#source = freshObjects(cluster);
  }

  /** By the path of each such project, the error to show. A namespace is tried until it is first permitted. */
  async denials(projects: readonly FolderProject[], asksAgain: boolean): Promise<Map<string, InputError>> {
    const known = this.#last?.projects;
    const isKnown = known?.length === projects.length && projects.every((project, at) => project === known[at]);
    if (!this.#last || asksAgain || !isKnown) this.#last = { projects, errors: await this.#ask(projects) };
    return this.#last.errors;
  }

  async #ask(projects: readonly FolderProject[]): Promise<Map<string, InputError>> {
    const graphs = projects.flatMap((project) => project.graphs);
    const namespaces = namespacesToRead(graphs);
    const errors = new Map<string, InputError>();
    for (const namespace of projects.length < 2 || namespaces.length < 2 ? [] : namespaces) {
      const isInNamespace = (graph: ProjectGraph): boolean => graph.namespace === namespace;
      const own = graphs.filter(isInNamespace);
      const key = [namespace, ...resourcesUsedBy(own).map(({ plural }) => plural)].join();
      try {
        if (!this.#permitted.has(key)) await readLiveGraphs(this.#source, own);
        this.#permitted.add(key);
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        const refusal = `takes no step until its namespace may be read: ${messageOf(error)}`;
        for (const { path } of projects.filter((project) => project.graphs.some(isInNamespace)))
          errors.set(path, new InputError(`${path} ${refusal}`));
      }
    }
    return errors;
  }
}
