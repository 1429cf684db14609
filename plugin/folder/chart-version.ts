// Charts stamp their version on all that they render. On a pod, that would restart it with every release of the chart.
import { sha256 } from '../../generators/base/digest.js';
import { fieldsOf, filterKeys, isFields, mapValues, visitFields } from '../../generators/base/records.js';
import { isGraphDocument, Manifest, type SourceDocument } from '../../generators/kube/manifest.js';

const VERSION_KEYS = ['helm.sh/chart', 'app.kubernetes.io/version', 'chart'];
const VERSION_ENTRY = new RegExp(`(?<![\\w./-])"?(${VERSION_KEYS.join('|')})"?: [^,}\\n]*`, 'g');

/** Helm trims a template's output, but a checksum was taken before that. */
const MARGINS = ['', '\n', '\n\n', '---\n', '\n---\n'].flatMap((start) =>
  ['', '\n', '\n\n'].map((end) => ({ start, end })),
);

/** A `checksum/config` annotation hashes another template's output, labels and all. The result takes each in a text again, without the version. */
export function checksumSteadier(outputs: ReadonlyMap<string, string>): (text: string) => string {
  const steady = new Map<string, string>();
  for (const output of outputs.values()) {
    const text = output.trim();
    // The labels of a ConfigMap or Secret come before its data, which counts whole.
    const [head = '', ...data] = text.split(/^(?=(?:data|stringData|binaryData):)/m);
    const checksum = sha256([head.replace(VERSION_ENTRY, ''), ...data].join(''));
    for (const { start, end } of MARGINS) steady.set(sha256(start + text + end), checksum);
  }
  return (text) => text.replace(/\b[0-9a-f]{64}\b/g, (found) => steady.get(found) ?? found);
}

function withoutMarks(value: unknown, keys: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutMarks(item, keys));
  if (!isFields(value)) return value;
  return mapValues(value, (child, field) =>
    (field === 'labels' || field === 'annotations') && isFields(child)
      ? filterKeys(child, (key) => !keys.includes(key))
      : withoutMarks(child, keys),
  );
}

/** A label that something selects by stays. */
function versionKeysOf(documents: readonly SourceDocument[]): string[] {
  const selected = new Set<string>();
  for (const { manifest } of documents) {
    visitFields(manifest.spec, (field, key) => {
      if (key === 'selector' || key === 'matchLabels') for (const label in fieldsOf(field)) selected.add(label);
    });
  }
  return VERSION_KEYS.filter((key) => !selected.has(key));
}

/** A chart's objects, with no version on its graphs' pods. */
export function withoutChartVersion(documents: readonly SourceDocument[]): SourceDocument[] {
  const keys = versionKeysOf(documents);
  return documents.map(({ manifest, origin }) => ({
    manifest: isGraphDocument(manifest) ? { ...manifest, spec: withoutMarks(manifest.spec, keys) } : manifest,
    origin,
  }));
}

/** A DGD that Helm itself installed, as it would be read from its chart, whose objects are `documents`. */
export function asReadFromChart(
  live: Manifest,
  documents: readonly SourceDocument[],
  withSteadyChecksums: (text: string) => string,
): Manifest {
  const manifest = Manifest.parse(JSON.parse(withSteadyChecksums(JSON.stringify(live))));
  return { ...manifest, spec: withoutMarks(manifest.spec, versionKeysOf(documents)) };
}
