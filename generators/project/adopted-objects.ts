import { fieldsOf, isFields, type Fields } from '../base/records.js';
import { fingerprintOf } from '../graph/fingerprint.js';
import { STANDS_FOR_ANNOTATION } from '../kube/keys.js';
import { annotated, byIdentity, identityOf, type Manifest, type SourceDocument } from '../kube/manifest.js';
import type { Ledger } from '../ledger/ledger.js';
import type { CompiledGraph } from './compiled-graph.js';

/** The part of a Deployment's or LeaderWorkerSet's spec that its pods restart for. */
function podFieldsOf(workload: Manifest): Fields {
  const { template, leaderWorkerTemplate } = fieldsOf(workload.spec);
  return leaderWorkerTemplate ? { leaderWorkerTemplate } : { template };
}

/** With `workers`, the fingerprint of the workers, a change to them changes the digest too. */
export function templateDigestOf(rendered: Manifest, workers = ''): string {
  return fingerprintOf({ ...podFieldsOf(rendered), workers }).slice(0, 16);
}

function withAdoptedTemplate(rendered: Manifest, adopted: Manifest | undefined, workers: string): Manifest {
  const digest = adopted?.metadata.annotations?.[STANDS_FOR_ANNOTATION];
  if (!adopted || !digest) return rendered;
  if (digest !== templateDigestOf(rendered) && digest !== templateDigestOf(rendered, workers)) return rendered;
  const spec = { ...fieldsOf(rendered.spec), ...podFieldsOf(adopted) };
  return annotated({ ...rendered, spec }, { [STANDS_FOR_ANNOTATION]: digest });
}

/** An adopted frontend keeps the operator's pod template until the source asks for other pods. */
export function keepingAdoptedFrontends(source: CompiledGraph, ledger: Ledger | undefined): CompiledGraph {
  const adopted = ledger?.shared.filter(({ metadata }) => metadata.annotations?.[STANDS_FOR_ANNOTATION]) ?? [];
  if (adopted.length === 0) return source;
  const counterparts = byIdentity(adopted);
  const keep = (rendered: Manifest): Manifest =>
    withAdoptedTemplate(rendered, counterparts.get(identityOf(rendered)), source.fingerprint);
  return { ...source, shared: () => source.shared().map(keep) };
}

/** By `namespace/name`: what adopted workers read from ConfigMaps of the source. Other workers read copies. */
function pinnedContents(ledgers: readonly Ledger[]): Map<string, Fields> {
  const held = new Map<string, Fields>();
  for (const { namespace, generations } of ledgers) {
    for (const { source, needs } of generations) {
      for (const [name, content] of Object.entries(fieldsOf(source.configMaps))) {
        if (isFields(content) && needs.includes(`ConfigMap/${name}`)) held.set(`${namespace}/${name}`, content);
      }
    }
  }
  return held;
}

/** Keys that adopted workers read keep their values while those workers exist: one that restarts must come back as it was. */
export function keepingAdoptedConfigMaps(documents: SourceDocument[], ledgers: readonly Ledger[]): SourceDocument[] {
  const held = pinnedContents(ledgers);
  if (held.size === 0) return documents;
  return documents.map(({ manifest, origin }) => {
    const content =
      manifest.kind === 'ConfigMap' && held.get(`${manifest.metadata.namespace}/${manifest.metadata.name}`);
    const fields = Object.entries(content || {}).map(([field, keys]) => [
      field,
      { ...(manifest[field] as Fields | undefined), ...(keys as Fields) },
    ]);
    return { manifest: { ...manifest, ...Object.fromEntries(fields) }, origin };
  });
}
