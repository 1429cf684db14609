import { isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { InputError, type Origin } from '../../generators/base/diagnostics.js';
import { LIMITS } from '../../generators/base/limits.js';
import { isFields, type Fields } from '../../generators/base/records.js';
import { readPlainScalar, TAG_READERS } from '../../generators/base/yaml-scalars.js';
import { BAD_ALIAS, BAD_TAG, faultAt, type Section } from './load.js';
import { BYTES_PER_VALUE } from './measure.js';

const DUPLICATE = 'this key appears twice in one mapping: remove one, or put "---" between two objects';
const COMPLEX_KEY = 'a key must be text: fill in any {{ template }} first, or put it in quotes';
const NOT_MERGEABLE = '"<<" merges only a mapping or a list of mappings: correct it, or put it in quotes';
const TOO_MANY_MERGES = 'merge keys expand this document past the limit: use fewer';
const CONTESTED = 'the "<<" below sets this too, and kubectl and kustomize disagree on which wins: move "<<" above it';

function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && key.value === '<<' && (key.tag?.endsWith(':merge') ?? key.type === 'PLAIN');
}

function setField(fields: Fields, key: string, value: unknown): void {
  if (key !== '__proto__') fields[key] = value;
  else Object.defineProperty(fields, key, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * A document's value, as Kubernetes reads it. An alias shares its anchor's value, so a bomb costs no more than its text.
 * The library's `toJS` copies what is merged without limit, and searches the whole document for each alias.
 */
export function readValue(root: ParsedNode | null, section: Section, origin: Origin): unknown {
  const anchors = new Map<string, unknown>();
  const path: PropertyKey[] = [];
  let mergesLeft = LIMITS.aliasBytes / BYTES_PER_VALUE;

  function refuse(node: ParsedNode, message: string): never {
    throw faultAt(section, node.range[0], message);
  }

  function anchored<Value>({ anchor }: ParsedNode, value: Value): Value {
    if (anchor) anchors.set(anchor, value);
    return value;
  }

  function readScalar(node: Scalar.Parsed): unknown {
    if (!node.tag) return node.type === 'PLAIN' ? readPlainScalar(node.source) : node.source;
    const value = Object.hasOwn(TAG_READERS, node.tag) ? TAG_READERS[node.tag]?.(node.source) : undefined;
    return value === undefined ? refuse(node, BAD_TAG) : value;
  }

  function merge(fields: Fields, key: ParsedNode, value: unknown): Fields[] {
    return [value].flat().map((source) => {
      if (!isFields(source)) return refuse(key, NOT_MERGEABLE);
      const names = Object.keys(source);
      if ((mergesLeft -= 1 + names.length) < 0) refuse(key, TOO_MANY_MERGES);
      for (const name of names) if (!Object.hasOwn(fields, name)) setField(fields, name, source[name]);
      return source;
    });
  }

  function readMapping(node: YAMLMap.Parsed): Fields {
    const fields = anchored<Fields>(node, {});
    const written = new Set<string>();
    let aboveMerge: string[] | undefined;
    let merged: Fields[] = [];
    for (const { key, value } of node.items) {
      const keyValue = read(key);
      if (typeof keyValue === 'object' && keyValue !== null) refuse(key, COMPLEX_KEY);
      const name = String(keyValue);
      if (isMergeKey(key)) {
        aboveMerge ??= [...written];
        merged = merge(fields, key, readChild(name, value));
      } else {
        if (written.has(name)) refuse(key, DUPLICATE);
        written.add(name);
        setField(fields, name, readChild(name, value));
      }
    }
    for (const name of aboveMerge ?? []) {
      const source = merged.find((candidate) => Object.hasOwn(candidate, name));
      if (source && source[name] !== fields[name])
        throw new InputError({ origin, path: [...path, name], message: CONTESTED });
    }
    return fields;
  }

  function readChild(key: PropertyKey, node: ParsedNode | null): unknown {
    path.push(key);
    const value = read(node);
    path.pop();
    return value;
  }

  function read(node: ParsedNode | null): unknown {
    if (node === null) return null;
    if (isScalar(node)) return anchored(node, readScalar(node));
    if (isAlias(node)) return anchors.has(node.source) ? anchors.get(node.source) : refuse(node, BAD_ALIAS);
    if (node.tag && node.tag !== `tag:yaml.org,2002:${isMap(node) ? 'map' : 'seq'}`) refuse(node, BAD_TAG);
    if (isMap(node)) return readMapping(node);
    const list = anchored<unknown[]>(node, []);
    for (const item of node.items) list.push(readChild(list.length, item));
    return list;
  }

  return read(root);
}
