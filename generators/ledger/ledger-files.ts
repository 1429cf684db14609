import { posix } from 'node:path';
import * as z from 'zod';
import { Diagnostics, InputError, parseWith, type Origin, type RawDocument } from '../base/diagnostics.js';
import { checksumOf } from '../base/digest.js';
import { fieldsOf, isFields, withSortedKeys, type Fields } from '../base/records.js';
import { LEDGER_FOLDER } from '../config/config.js';
import { Manifest, type ObjectName } from '../kube/manifest.js';
import { inWrittenOrder } from './key-order.js';
import { Custody, FINGERPRINT_SCHEME, Generation, RolloutState, type Ledger } from './ledger.js';
import { PolicyState } from './policy-state.js';

const LEDGER_FORMAT = 1;
export const STATE_FILE = 'state.json';
const SHARED_FILE = 'shared.json';
const CUSTODY_FILE = 'custody.json';
export const POLICY_FILE = 'policy.json';
/** Beside the state, since earlier releases refuse a state with a field that they do not know. */
export const SIBLING_FILES = [CUSTODY_FILE, POLICY_FILE];
const RESTORE = 'restore the file from Git, or rebuild the ledger with `wavegate adopt`';

const StateFile = z.strictObject({
  format: z.literal(LEDGER_FORMAT),
  namespace: z.string().min(1),
  name: z.string().min(1),
  ...RolloutState.shape,
});
const SharedFile = z.strictObject({ objects: z.array(Manifest) });
const GenerationFile = z.strictObject({ checksum: z.string(), generation: Generation });

/** A namespace has no dots, so the first one divides the two. */
export function ledgerFolderName({ namespace, name }: ObjectName): string {
  return `${namespace}.${name}`;
}

export function ledgerPathIn(folder: string, graph: ObjectName): string {
  return posix.join(folder, LEDGER_FOLDER, ledgerFolderName(graph));
}

function generationFileName(id: string): string {
  return `generation-${id}.json`;
}

/** The sibling files alone are no ledger: an earlier release leaves them behind. */
export function isLedgerFileName(name: string): boolean {
  return name === STATE_FILE || name === SHARED_FILE || /^generation-[a-z0-9]+\.json$/.test(name);
}

/** Those that were read from a file keep their order of keys, and so their checksum. */
const alreadyWritten = new WeakSet<Generation>();

/** The generation in the order that its checksum was taken in, which a tool such as `jq -S` may have changed. */
function matchingChecksum(checksum: string, generation: Generation): Generation | undefined {
  const ordered = inWrittenOrder(generation);
  // Version 0.1.0 wrote an adopted generation's objects sorted.
  const adopted = Generation.parse({ ...withSortedKeys(generation), source: ordered.source });
  return [ordered, adopted].find((candidate) => checksumOf(candidate) === checksum);
}

/** By file name. The state comes last, so that a reader never finds it without the files that it names. */
export function ledgerFiles(ledger: Ledger): Map<string, Fields> {
  const { namespace, name, state, generations, shared, custody, policy } = ledger;
  const files = new Map<string, Fields>();
  for (const frozen of generations) {
    const generation = alreadyWritten.has(frozen) ? frozen : inWrittenOrder(Generation.parse(frozen));
    files.set(generationFileName(generation.id), { checksum: checksumOf(generation), generation });
  }
  files.set(SHARED_FILE, SharedFile.parse({ objects: shared }));
  if (custody) files.set(CUSTODY_FILE, Custody.parse(custody));
  if (policy) files.set(POLICY_FILE, PolicyState.parse(policy));
  return files.set(STATE_FILE, StateFile.parse({ format: LEDGER_FORMAT, namespace, name, ...state }));
}

function newerRelease(origin: Origin, path: string[], found: number, known: number): InputError {
  const message = `${found} was written by a newer Wavegate, and this one reads up to ${known}: upgrade it`;
  return new InputError({ origin, path, message, isFromNewerRelease: true });
}

function parseState({ value, origin }: RawDocument, folderName: string): z.infer<typeof StateFile> {
  if (isFields(value) && typeof value.format === 'number' && value.format > LEDGER_FORMAT) {
    throw newerRelease(origin, ['format'], value.format, LEDGER_FORMAT);
  }
  const state = parseWith(StateFile, value, origin);
  if (ledgerFolderName(state) !== folderName) {
    const message = `this ledger belongs in a folder named ${ledgerFolderName(state)}: move it back`;
    throw new InputError({ origin, path: ['name'], message });
  }
  const repeated = state.generations.findIndex(({ id }, at, all) => all.findIndex((other) => other.id === id) < at);
  if (repeated >= 0) {
    throw new InputError({ origin, path: ['generations', repeated, 'id'], message: `listed twice: ${RESTORE}` });
  }
  return state;
}

export function parseGeneration({ value, origin }: RawDocument): Generation {
  const { checksum, generation } = parseWith(GenerationFile, value, origin);
  if (generation.scheme > FINGERPRINT_SCHEME) {
    throw newerRelease(origin, ['generation', 'scheme'], generation.scheme, FINGERPRINT_SCHEME);
  }
  const stored = fieldsOf(value).generation;
  const verified = checksum === checksumOf(stored) ? generation : matchingChecksum(checksum, generation);
  if (!verified) {
    const isSorted = checksumOf(stored) === checksumOf(withSortedKeys(stored));
    const orSorted = isSorted
      ? ', or its keys were sorted and the order that an earlier Wavegate gave them is lost'
      : '';
    const message = `this frozen generation was edited, which would restart its workers in place${orSorted}: ${RESTORE}`;
    throw new InputError({ origin, path: ['checksum'], message });
  }
  alreadyWritten.add(verified);
  return verified;
}

/** `read` gives a file of the graph's ledger folder by name, or throws. */
export function parseLedger(
  folderName: string,
  fileNames: readonly string[],
  read: (fileName: string) => RawDocument,
): Ledger {
  const stateFile = read(STATE_FILE);
  const { format, namespace, name, ...state } = parseState(stateFile, folderName);
  const diagnostics = new Diagnostics();
  const generations = state.generations.flatMap(({ id, roles }, position) => {
    const generation = diagnostics.attempt(() => parseGeneration(read(generationFileName(id))));
    if (!generation) return [];
    const namesOf = (byRole: Fields): string => Object.keys(byRole).sort().join();
    if (generation.id !== id || namesOf(generation.roles) !== namesOf(roles)) {
      const message = `does not match the id and roles in ${generationFileName(id)}: ${RESTORE}`;
      diagnostics.error({ origin: stateFile.origin, path: ['generations', position], message });
    }
    return [generation];
  });
  function parseFile<Schema extends z.ZodType>(schema: Schema, fileName: string): z.output<Schema> | undefined {
    return diagnostics.attempt(() => {
      const { value, origin } = read(fileName);
      return parseWith(schema, value, origin);
    });
  }
  const shared = parseFile(SharedFile, SHARED_FILE)?.objects ?? [];
  const custody = fileNames.includes(CUSTODY_FILE) ? parseFile(Custody, CUSTODY_FILE) : undefined;
  const policy = fileNames.includes(POLICY_FILE) ? parseFile(PolicyState, POLICY_FILE) : undefined;
  diagnostics.throwErrors();
  return { namespace, name, state, generations, shared, ...(custody && { custody }), ...(policy && { policy }) };
}
