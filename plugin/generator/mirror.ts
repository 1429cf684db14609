import { rmSync } from 'node:fs';
import { Checkout } from '../git/checkout.js';
import { gitIn } from '../git/git.js';
import { resolveCommit } from '../git/repository.js';
import { makeScratch } from '../git/scratch.js';
import { HttpError } from '../system/http-error.js';
import { messageOf } from '../system/terminal.js';
import { listElements, type FolderElement } from './elements.js';

export interface Listing {
  readonly commit: string;
  readonly elements: readonly FolderElement[];
}

const FETCHED_REF = 'refs/wavegate/fetched';
const REMEMBERED_LISTINGS = 100;

/** A shallow clone of one allowed repository, which serves one request at a time. */
export class Mirror {
  readonly #gitDir = makeScratch();
  readonly #git = gitIn(this.#gitDir, { GIT_DIR: this.#gitDir });
  readonly #checkout = new Checkout({ gitDir: this.#gitDir });
  /** Argo CD asks again whenever one of the Applications changes, mostly about the same commit. */
  readonly #listings = new Map<string, Listing>();
  #queue: Promise<unknown> = this.#git('init', '--bare');

  constructor(
    readonly url: string,
    private readonly fleetFile?: string,
  ) {}

  /** `abandoned` aborts when the caller stops waiting, so that no backlog outlives a remote that hung. */
  list(revision: string, under: string, abandoned: AbortSignal): Promise<Listing> {
    const listing = this.#queue.then(async () => {
      abandoned.throwIfAborted();
      return this.#listAt(await this.#fetch(revision), under);
    });
    this.#queue = listing.catch(() => undefined);
    return listing;
  }

  async dispose(): Promise<void> {
    await this.#queue;
    this.#checkout.dispose();
    rmSync(this.#gitDir, { recursive: true, force: true });
  }

  /** Asks the remote every time: an answer from before it went down could lack a folder that has an Application. */
  async #fetch(revision: string): Promise<string> {
    try {
      await this.#git('fetch', '--verbose', '--depth=1', '--no-tags', '--', this.url, `+${revision}:${FETCHED_REF}`);
    } catch (error) {
      // Git's exit code is the same for both causes, and its wording depends on the host.
      await this.#git('ls-remote', '--', this.url, 'HEAD').catch(() => {
        throw new HttpError(502, `cannot read ${this.url}: ${messageOf(error)}`);
      });
      throw new HttpError(404, `${this.url} has no branch, tag or full commit id ${revision}: ${messageOf(error)}`);
    }
    return resolveCommit(this.#git, FETCHED_REF);
  }

  async #listAt(commit: string, under: string): Promise<Listing> {
    const key = `${commit}:${under}`;
    const remembered = this.#listings.get(key);
    if (remembered) return remembered;
    await this.#checkout.switchTo(commit);
    const listing = { commit, elements: await listElements(this.#checkout.dir, under, this.fleetFile) };
    if (this.#listings.size >= REMEMBERED_LISTINGS) this.#listings.clear();
    this.#listings.set(key, listing);
    return listing;
  }
}
