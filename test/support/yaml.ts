import assert from 'node:assert/strict';
import { parseAllDocuments, stringify, visit } from 'yaml';

/** Every document's value, by the library alone. */
export const parseAll = (text): any[] =>
  parseAllDocuments(text).map((document) => {
    assert.deepEqual(document.errors, []);
    visit(document, {
      // For Go a number that overflows is text, so Kustomize prints a generation id such as 91e12511 without quotes.
      Scalar(_, node) {
        if (node.value === Infinity && /^\d+e\d+$/.test(node.source!)) node.value = node.source;
      },
    });
    return document.toJS();
  });

/** Text that Kubernetes, which reads YAML 1.1, takes for the same value. */
export const toYaml = (value) => stringify(value, { compat: 'yaml-1.1' });
