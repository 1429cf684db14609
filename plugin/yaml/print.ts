import { writeYaml } from '../../generators/base/yaml-writer.js';
import type { Manifest } from '../../generators/kube/manifest.js';

/** Few enough that a chunk is garbage while it is still cheap to collect. */
const MANIFESTS_PER_CHUNK = 10;
const [LIST_START, LIST_END] = ['{\n  "apiVersion": "v1",\n  "kind": "List",\n  "items": [', '\n  ]\n}'];

export { writeYaml as printYaml };

export function printJson(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

function listText(items: readonly Manifest[]): string {
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, undefined, 2);
}

/** The text in parts, since that of the largest source is longer than a string can be. */
export function* manifestChunks(manifests: readonly Manifest[], format: 'yaml' | 'json'): Generator<string> {
  if (format === 'json' && manifests.length === 0) yield `${listText([])}\n`;
  for (let start = 0; start < manifests.length; start += MANIFESTS_PER_CHUNK) {
    const part = manifests.slice(start, start + MANIFESTS_PER_CHUNK);
    if (format === 'yaml') yield part.map((manifest) => `---\n${writeYaml(manifest)}`).join('');
    else {
      yield start === 0 ? LIST_START : ',';
      yield listText(part).slice(LIST_START.length, -LIST_END.length);
      if (start + part.length === manifests.length) yield `${LIST_END}\n`;
    }
  }
}

export function printManifests(manifests: readonly Manifest[], format: 'yaml' | 'json'): string {
  return [...manifestChunks(manifests, format)].join('');
}
