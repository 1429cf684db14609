export const MIB = 1024 * 1024;

/** Far above real use. They turn a runaway input into a quick refusal instead of an out-of-memory kill. */
export const LIMITS = {
  /** Bytes in one file, and in all the files of a source with their aliases expanded. */
  inputBytes: 64 * MIB,
  /** Lines and commas in one document: about its number of values. */
  documentEntries: 4_000_000,
  /** Levels of mappings and lists in one document. */
  nesting: 100,
  /** Bytes that aliases may add to one document. */
  aliasBytes: 4 * MIB,
  /** Graphs in one source. */
  graphs: 20_000,
  /** Replicas of one component. */
  replicas: 10_000,
} as const;
