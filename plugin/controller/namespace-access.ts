import { InputError } from '../../generators/base/diagnostics.js';
import type { ProjectGraph } from '../../generators/project/project.js';
import { hasStatus, type Cluster } from '../cluster/client.js';
import { namespacesOf, readLiveGraphs, resourcesOf } from '../cluster/live-graphs.js';
import { messageOf } from '../system/terminal.js';
import type { Folder, Folders } from './folders.js';

/** A merged folder in a namespace that the account may not read yet must not stop the rollouts of all the others. */
export class NamespaceAccess {
  readonly #cluster: Cluster;
  readonly #permitted = new Set<string>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Counts such folders as broken. Each namespace is tried until it is first permitted. */
  async withoutForbidden({ folders, errors }: Folders): Promise<Folders> {
    const graphs = folders.flatMap(({ project }) => project.graphs);
    const namespaces = namespacesOf(graphs);
    if (folders.length < 2 || namespaces.length < 2) return { folders, errors };
    const denials = new Map<string | undefined, string | undefined>();
    for (const namespace of namespaces) denials.set(namespace, await this.#denial(graphs, namespace));
    const denialOf = ({ project }: Folder): string | undefined =>
      project.graphs.map(({ namespace }) => denials.get(namespace)).find(Boolean);
    const refusals = folders
      .filter(denialOf)
      .map(
        (folder) => new InputError(`${folder.path} takes no step until its namespace may be read: ${denialOf(folder)}`),
      );
    return { folders: folders.filter((folder) => !denialOf(folder)), errors: [...errors, ...refusals] };
  }

  async #denial(graphs: readonly ProjectGraph[], namespace: string | undefined): Promise<string | undefined> {
    const own = graphs.filter((graph) => graph.namespace === namespace);
    const key = [namespace, ...resourcesOf(own).map(({ plural }) => plural)].join();
    try {
      if (!this.#permitted.has(key)) await readLiveGraphs(this.#cluster, own);
      this.#permitted.add(key);
      return undefined;
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      return messageOf(error);
    }
  }
}
