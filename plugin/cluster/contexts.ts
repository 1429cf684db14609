import { InputError } from '../../generators/base/diagnostics.js';
import { connect, type Cluster } from './client.js';
import type { ConnectOptions } from './kubeconfig.js';

/** A command's connections. Each context is resolved once, so all who ask mean the same cluster. Undefined is its own. */
export class Contexts {
  readonly #clusters = new Map<string | undefined, Cluster>();

  constructor(private readonly options: ConnectOptions) {}

  async connect(context = this.options.context): Promise<Cluster> {
    const cluster = this.#clusters.get(context) ?? (await connect({ kubeconfig: this.options.kubeconfig, context }));
    this.#clusters.set(context, cluster);
    return cluster;
  }

  /** Equal for two contexts of one server. One that the kubeconfig lacks is a cluster by itself. */
  async identify(context: string | undefined): Promise<string> {
    const server = (await this.#find(context))?.server;
    if (server === undefined) return `context ${context ?? ''}`;
    return (URL.canParse(server) ? new URL(server).href : server).replace(/\/+$/, '');
  }

  async nameOf(context: string | undefined): Promise<string | undefined> {
    return context ?? (await this.#find(context))?.context;
  }

  #find(context: string | undefined): Promise<Cluster | undefined> {
    return this.connect(context).catch((error: unknown) =>
      error instanceof InputError ? undefined : Promise.reject(error),
    );
  }
}
