import * as z from 'zod';
import { Diagnostics, type RawDocument } from '../../generators/base/diagnostics.js';
import { distinctBy, fieldsOf, isFields } from '../../generators/base/records.js';
import { GRAPH_KIND } from '../../generators/kube/manifest.js';
import { readableDocuments } from '../yaml/parse.js';

const text = z.string().optional();
const Kustomization = z.object({
  images: z.array(z.object({ name: z.string(), newName: text, newTag: text, digest: text })),
});
type ImageEntry = z.infer<typeof Kustomization>['images'][number];

/** The images that stand in no list, by path. Kustomize finds only those in a list of containers. */
function unlistedImages(value: unknown, path: string): { path: string; image: string }[] {
  return Object.entries(fieldsOf(value)).flatMap(([key, child]) => {
    if (key === 'image' && typeof child === 'string') return [{ path: `${path}/${key}`, image: child }];
    return isFields(child) ? unlistedImages(child, `${path}/${key}`) : [];
  });
}

function partsOf(image: string): { name: string; tag?: string; digest?: string } {
  const [, name = image, tag, digest] = /^([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/.exec(image) ?? [];
  return { name, tag, digest };
}

function wouldChange(entry: ImageEntry, image: string): boolean {
  const { name, tag, digest } = partsOf(image);
  const isOther = (wanted?: string, found?: string): boolean => wanted !== undefined && wanted !== found;
  return (
    name === entry.name && (isOther(entry.newName, name) || isOther(entry.newTag, tag) || isOther(entry.digest, digest))
  );
}

/** Applying these entries here would restart the workers of everyone whose overlay has had no effect so far. */
export function warnOfMissedImages(
  kustomizations: readonly RawDocument[],
  output: string,
  warnings: Diagnostics,
): void {
  const entries = kustomizations.flatMap(({ value, origin }) =>
    (Kustomization.safeParse(value).data?.images ?? []).map((entry, at) => ({ entry, origin, path: ['images', at] })),
  );
  if (entries.length === 0 || !output.includes('nvidia.com/v1alpha1')) return;
  const images = [...readableDocuments(output, '', new Diagnostics())]
    .map(({ value }) => fieldsOf(value))
    .flatMap(({ kind, spec }) => (kind === GRAPH_KIND ? unlistedImages(spec, 'spec') : []));
  // An overlay's entry overrides its base's.
  for (const { entry, origin, path } of distinctBy(entries.toReversed(), (each) => each.entry.name)) {
    const missed = new Set(images.filter(({ image }) => wouldChange(entry, image)).map((found) => found.path));
    if (missed.size === 0) continue;
    const specs = [...missed].map((field) => `{kind: ${GRAPH_KIND}, path: ${field}}`).join(', ');
    const message = `does not reach a v1alpha1 graph, whose image stays as it is: list a file under configurations that holds "images: [${specs}]"`;
    warnings.warn({ origin, path, message });
  }
}
