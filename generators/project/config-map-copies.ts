// Workers read a copy of each ConfigMap, whose data is fixed. What it takes to apply that data is no part of the
// fingerprint: it follows the source, and is recorded against the day when the source has other data.
import { isDeepStrictEqual } from 'node:util';
import { fieldsOf, filterKeys, unlessEmpty, withoutUndefined, type StringMap } from '../base/records.js';
import { configMapCopyName } from '../graph/names.js';
import { FLUX_SUBSTITUTE_ANNOTATION, SYNC_OPTIONS_ANNOTATION } from '../kube/keys.js';
import { listIn, namespacedName, type Manifest, type ObjectName, type SourceDocument } from '../kube/manifest.js';
import type { Generation } from '../ledger/ledger.js';

/** The others would keep the copy from going with its generation. */
const OPTION_FOR_APPLYING = /^(ServerSideApply|Replace|Validate)=/;
/** Asks a controller to put a CA bundle in the data. */
const INJECTION = /\/inject-[\w-]*bundle$/;

function fillsData(key: string): boolean {
  return key === FLUX_SUBSTITUTE_ANNOTATION || INJECTION.test(key);
}

function marksOf(own: StringMap = {}, original: StringMap = {}, more: StringMap = {}): StringMap | undefined {
  const kept = filterKeys(own, (key) => !fillsData(key) && key !== SYNC_OPTIONS_ANNOTATION);
  return unlessEmpty({ ...kept, ...filterKeys(original, fillsData), ...more });
}

/** With the same ciphertext, the original's `sops` block opens the copy too, whoever holds the keys by now. */
function holdsDataOf(copy: Manifest, original: Manifest): boolean {
  return ['data', 'binaryData'].every((field) =>
    Object.entries(fieldsOf(copy[field])).every(([key, value]) => fieldsOf(original[field])[key] === value),
  );
}

function inEnvelopeOf(original: Manifest, copy: Manifest): Manifest {
  const options = listIn(original, SYNC_OPTIONS_ANNOTATION).filter((option) => OPTION_FOR_APPLYING.test(option));
  const forArgo = options.length > 0 ? { [SYNC_OPTIONS_ANNOTATION]: options.join(',') } : undefined;
  const labels = marksOf(copy.metadata.labels, original.metadata.labels);
  const annotations = marksOf(copy.metadata.annotations, original.metadata.annotations, forArgo);
  return withoutUndefined({ ...copy, metadata: { ...copy.metadata, labels, annotations }, sops: original.sops });
}

export type WithEnvelopes = (graph: ObjectName, generation: Generation) => Generation;

/** Gives a generation's copies what makes their originals among `documents` work. */
export function envelopesFrom(documents: readonly SourceDocument[]): WithEnvelopes {
  const originals = new Map(
    documents.flatMap(({ manifest }) =>
      manifest.kind === 'ConfigMap' ? [[namespacedName(manifest.metadata), manifest] as const] : [],
    ),
  );
  return ({ namespace, name: graph }, generation) => {
    const names = Object.keys(fieldsOf(generation.source.configMaps));
    if (names.length === 0) return generation;
    const objects = generation.objects.map((copy) => {
      const name = names.find((each) => copy.metadata.name === configMapCopyName(graph, each, generation.id));
      const original = name && copy.kind === 'ConfigMap' && originals.get(namespacedName({ namespace, name }));
      return original && holdsDataOf(copy, original) ? inEnvelopeOf(original, copy) : copy;
    });
    // One that is as it was read is written back byte for byte.
    return isDeepStrictEqual(objects, generation.objects) ? generation : { ...generation, objects };
  };
}
