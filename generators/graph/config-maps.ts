import * as z from 'zod';
import { parseWith, type Report } from '../base/diagnostics.js';
import {
  filterKeys,
  isFields,
  sortedBy,
  tidy,
  unlessEmpty,
  visitFields,
  type Fields,
  type StringMap,
} from '../base/records.js';
import type { SourceDocument } from '../kube/manifest.js';
import type { Component, ComponentSpec } from './model.js';
import { TextMap } from './pod-schema.js';

/** By name: the part of each ConfigMap in the source that workers read. */
export type ConfigMapContents = ReadonlyMap<string, { readonly data?: StringMap; readonly binaryData?: StringMap }>;

const Content = z.object({ data: TextMap, binaryData: TextMap });

/** Volumes and projected sources, `envFrom`, and `env`. */
const REFERENCE_KEYS = new Set(['configMap', 'configMapRef', 'configMapKeyRef']);

type Reference = Fields & { readonly name: string };

function isReference(value: unknown, key: string): value is Reference {
  return REFERENCE_KEYS.has(key) && isFields(value) && typeof value.name === 'string';
}

/** The keys that a reference reads, or undefined for all of them. */
function keysReadBy({ key, items }: Reference): string[] | undefined {
  if (typeof key === 'string') return [key];
  return Array.isArray(items) ? items.filter(isFields).map((item) => String(item.key)) : undefined;
}

/** A key that no worker reads is left out, so that editing it restarts nothing. */
export function configMapsUsedBy(
  workers: readonly Component[],
  find: (name: string) => SourceDocument | undefined,
  report: Report,
): ConfigMapContents {
  const used = new Map<string, { content: z.infer<typeof Content>; keys: Set<string> }>();
  for (const { spec, declared } of workers) {
    visitFields(spec, (reference, field) => {
      if (!isReference(reference, field)) return;
      const document = find(reference.name);
      if (!document) return;
      const use = used.get(reference.name) ?? {
        content: parseWith(Content, tidy(document.manifest), document.origin),
        keys: new Set<string>(),
      };
      used.set(reference.name, use);
      const present = Object.keys({ ...use.content.data, ...use.content.binaryData });
      for (const key of keysReadBy(reference) ?? present) {
        use.keys.add(key);
        if (reference.optional || present.includes(key)) continue;
        report.warn(
          declared.path,
          `ConfigMap ${reference.name} has no key "${key}", so these pods cannot start: add it`,
        );
      }
    });
  }
  return new Map(
    sortedBy([...used], ([name]) => name).map(([name, { content, keys }]) => {
      const read = (map: StringMap = {}): StringMap | undefined => unlessEmpty(filterKeys(map, (key) => keys.has(key)));
      return [name, { data: read(content.data), binaryData: read(content.binaryData) }];
    }),
  );
}

export function withConfigMapsRenamed(spec: ComponentSpec, newNames: ReadonlyMap<string, string>): ComponentSpec {
  if (newNames.size === 0) return spec;
  return tidy(spec, (value, key) =>
    isReference(value, key) ? { ...value, name: newNames.get(value.name) ?? value.name } : value,
  );
}
