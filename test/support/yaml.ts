import assert from 'node:assert/strict';
import { parseAllDocuments, stringify } from 'yaml';

/** Every document's value, by the library alone. */
export const parseAll = (text): any[] =>
  parseAllDocuments(text).map((document) => {
    assert.deepEqual(document.errors, []);
    return document.toJS();
  });

/** Text that Kubernetes, which reads YAML 1.1, takes for the same value. */
export const toYaml = (value) => stringify(value, { compat: 'yaml-1.1' });
