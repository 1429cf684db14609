import * as z from 'zod';
import { InputError, parseWith, type Origin, type Report } from '../base/diagnostics.js';
import { isFields, tidy } from '../base/records.js';
import { SUB_TYPE_LABEL } from '../kube/keys.js';
import type { Manifest } from '../kube/manifest.js';
import type { DeclaredGraph } from './model.js';
import { Text } from './pod-schema.js';
import { Annotations, Ingress, Labels, Pvc } from './shared-schema.js';

// When the API server converts a DGD, it keeps what the other version cannot say in an annotation, where it still counts.

const KEPT_ANNOTATION = 'nvidia.com/dgd-spec';
const KEPT_PATH = ['metadata', 'annotations', KEPT_ANNOTATION];

function keptSpecOf({ metadata }: Manifest, origin: Origin): unknown {
  const text = metadata.annotations?.[KEPT_ANNOTATION];
  if (!text) return undefined;
  try {
    const kept: unknown = tidy(JSON.parse(text));
    return isFields(kept) && 'spec' in kept ? kept.spec : kept;
  } catch {
    throw new InputError({ origin, path: KEPT_PATH, message: 'is not JSON: export the graph again, or remove it' });
  }
}

/** A v1beta1 graph, with the fields that it had when it was written as v1alpha1. */
export function withAlphaFields(graph: DeclaredGraph, manifest: Manifest, origin: Origin): DeclaredGraph {
  const kept = keptSpecOf(manifest, origin);
  if (kept === undefined) return graph;
  const Service = z.object({
    labels: Labels,
    annotations: Annotations,
    ingress: Ingress.optional(),
    subComponentType: Text,
  });
  const Kept = z.object({ pvcs: z.array(Pvc).optional(), services: z.record(z.string(), Service).default({}) });
  const { pvcs, services } = parseWith(Kept, kept, origin, KEPT_PATH);
  const components = graph.components.map((component) => {
    const { labels, annotations, ingress, subComponentType: subType } = services[component.name] ?? {};
    return {
      ...component,
      ingress,
      labels: { ...labels, ...component.labels, ...(subType && { [SUB_TYPE_LABEL]: subType }) },
      annotations: { ...annotations, ...component.annotations },
    };
  });
  return { ...graph, pvcs, components };
}

export function warnOfBetaFields({ metadata }: Manifest, report: Report): void {
  if (!metadata.annotations?.[KEPT_ANNOTATION]?.includes('"frontendSidecar"')) return;
  report.warn(KEPT_PATH, 'holds frontend sidecar settings that are not read from here: export the graph as v1beta1');
}
