import { Diagnostics, InputError } from '../../generators/base/diagnostics.js';
import { GitFailure } from '../git/git.js';

/** Under --recursive, a folder's fault is kept for the end, so that it does not stop the others. Otherwise it is thrown. */
export class FolderFaults extends Diagnostics {
  constructor(readonly isRecursive = false) {
    super();
  }

  /** One graph's name may be in several folders. */
  about(path: string, line: string): string {
    return this.isRecursive ? `${path}: ${line}` : line;
  }

  note(folder: string, { faults }: InputError): void {
    for (const fault of faults) {
      // A base or a chart is shared, so its name alone would not tell which folder is left out.
      const namesFolder = `${fault.origin?.file}/`.includes(`${folder}/`);
      this.error(namesFolder ? fault : { origin: { file: folder }, message: new InputError(fault).message });
    }
  }

  /** The results of the items that had no fault. */
  async each<Item, Result>(
    items: readonly Item[],
    folderOf: (item: Item) => string,
    work: (item: Item) => Result | Promise<Result>,
  ): Promise<Result[]> {
    const results: Result[] = [];
    for (const item of items) {
      try {
        results.push(await work(item));
      } catch (error) {
        if (!this.isRecursive || !(error instanceof InputError) || error instanceof GitFailure) throw error;
        this.note(folderOf(item), error);
      }
    }
    return results;
  }
}
