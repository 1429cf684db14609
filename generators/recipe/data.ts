import { InputError, type SourceLocation, type RawDocument } from '../base/diagnostics.js';

export interface DataFile {
  /** The name that faults show. */
  readonly file: string;
  readonly text: string;
}

/** A recipe's data directory, as far as pure code needs it. */
export interface RecipeData {
  /** Undefined if there is no such file. A path that leaves the directory is an error at `place`. */
  read(path: string, place: SourceLocation): DataFile | undefined;
  parse(file: DataFile): readonly RawDocument[];
}

export function readRequired(data: RecipeData, path: string, place: SourceLocation): DataFile {
  const found = data.read(path, place);
  if (found) return found;
  throw new InputError({ ...place, message: `${path} is not in the data directory: add it, or correct the path` });
}
