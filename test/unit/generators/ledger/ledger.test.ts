import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../../../generators/base/digest.js';
import { withSortedKeys } from '../../../../generators/base/records.js';
import { dgd, edit, finish, load, recordedFolder, render } from '../../../support/folder.js';
import { PROJECT, tempFolder, writeFiles } from '../../../support/cli.js';

const LEDGER = '.wavegate/default.chat';
const STATE = `${LEDGER}/state.json`;
const generationFiles = (folder) => readdirSync(join(folder, LEDGER)).filter((name) => name.startsWith('generation-'));
const RELEASED_LEDGERS = readdirSync(join(PROJECT, 'fixtures/released/ledgers')).map(
  (name) => `released/ledgers/${name}`,
);
const ODD_ORDER = { main: { readinessProbe: { successThreshold: 1, initialDelaySeconds: 5 } } };

/** As `jq -S` does. */
function sortKeys(ledger) {
  for (const name of readdirSync(ledger))
    edit(ledger, name, (text) => JSON.stringify(withSortedKeys(JSON.parse(text))));
}

describe('the ledger', () => {
  for (const [what, change, message] of [
    [
      'a newer format',
      (text) => text.replace('"format": 1', '"format": 2, "more": 1'),
      /state.json:2: format: 2 was written by a newer Wavegate/,
    ],
    [
      'a negative count',
      (text) => text.replace('"replicas": 2', '"replicas": -2'),
      /state.json:\d+: generations\[0\].roles.worker.replicas: /,
    ],
    ['a cut-off file', (text) => text.slice(0, 60), /state.json:4: not valid JSON/],
    ['an empty file', () => '', /state.json:1: not valid JSON/],
    [
      'a merge conflict',
      (text) => text.replace('  "sequence"', '<<<<<<< HEAD\n  "sequence"'),
      /state.json:5: not valid JSON/,
    ],
    [
      "another graph's ledger",
      (text) => text.replace('"chat"', '"other"'),
      /state.json:4: name: .* folder named default.other/,
    ],
    [
      'a role that is not frozen',
      (text) => text.replaceAll('"worker"', '"decode"'),
      /state.json:\d+: generations\[0\]: does not match/,
    ],
  ] as const) {
    it(`refuses ${what}, with the place`, () => {
      const folder = recordedFolder({ 'graph.yaml': dgd() });
      edit(folder, STATE, change);
      assert.throws(() => load(folder), message);
    });
  }

  it('refuses a frozen generation that a search and replace has reached, or that is missing', () => {
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    const file = `${LEDGER}/${generationFiles(folder)[0]}`;
    edit(folder, file, (text) => text.replaceAll('vllm:1.3.0', 'vllm:1.4.0'));
    assert.throws(() => load(folder), /generation-\w+.json:2: checksum: this frozen generation was edited/);
    rmSync(join(folder, file));
    assert.throws(() => load(folder), /generation-\w+.json: missing from the ledger/);
  });

  it('opens the same after CRLF, a BOM or other indentation, and beside stray files', () => {
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    const before = render(folder);
    for (const name of readdirSync(join(folder, LEDGER))) {
      edit(
        folder,
        `${LEDGER}/${name}`,
        (text) => `\uFEFF${JSON.stringify(JSON.parse(text), null, '\t').replaceAll('\n', '\r\n')}`,
      );
    }
    writeFiles(folder, { '.wavegate/README.md': 'notes', '.wavegate/default.gone/.DS_Store': '' });
    assert.deepEqual(render(folder), before);
  });

  it('renders the same once its keys are sorted, and is then written back as it was', () => {
    // The renderer puts these keys in an order that the content does not tell.
    const folder = recordedFolder({ 'graph.yaml': dgd(ODD_ORDER) });
    const file = join(folder, LEDGER, generationFiles(folder)[0]);
    const [before, written] = [render(folder), readFileSync(file, 'utf8')];
    sortKeys(join(folder, LEDGER));
    assert.deepEqual(render(folder), before);
    writeFiles(folder, { 'graph.yaml': dgd({ ...ODD_ORDER, replicas: 3 }) });
    finish(folder);
    assert.equal(readFileSync(file, 'utf8'), written);
    // Version 0.1.0 checks the text as it stands.
    const { checksum, generation } = JSON.parse(written);
    assert.equal(checksum, sha256(JSON.stringify(generation)));
  });

  for (const fixture of ['ledger-format-1/source', ...RELEASED_LEDGERS]) {
    it(`renders ${fixture} the same once its keys are sorted, and still refuses an edit`, () => {
      const folder = tempFolder();
      cpSync(join(PROJECT, 'fixtures', fixture), folder, { recursive: true });
      const before = render(folder);
      const ledger = join(folder, '.wavegate', readdirSync(join(folder, '.wavegate'))[0]);
      sortKeys(ledger);
      assert.deepEqual(render(folder), before);
      for (const name of readdirSync(ledger)) edit(ledger, name, (text) => text.replaceAll('Qwen3', 'Qwen4'));
      assert.throws(() => load(folder), /checksum: this frozen generation was edited/);
    });
  }

  it('keeps the checksum of a generation in another order, and names the cause if that order is lost', () => {
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    const file = `${LEDGER}/${generationFiles(folder)[0]}`;
    const { generation } = JSON.parse(readFileSync(join(folder, file), 'utf8'));
    generation.source = Object.fromEntries(Object.entries(generation.source).reverse());
    const checksum = sha256(JSON.stringify(generation));
    writeFiles(folder, { [file]: JSON.stringify({ checksum, generation }), 'graph.yaml': dgd({ replicas: 3 }) });
    finish(folder);
    assert.equal(JSON.parse(readFileSync(join(folder, file), 'utf8')).checksum, checksum);
    sortKeys(join(folder, LEDGER));
    assert.throws(() => load(folder), /checksum: .* or its keys were sorted .*restore the file from Git/);
  });

  it("keeps a generation's file unchanged for its life, and removes it afterwards", () => {
    const folder = recordedFolder({ 'graph.yaml': dgd() });
    const [first] = generationFiles(folder);
    const frozen = readFileSync(join(folder, LEDGER, first), 'utf8');
    writeFiles(folder, { 'graph.yaml': dgd({ replicas: 3 }) });
    finish(folder);
    assert.equal(readFileSync(join(folder, LEDGER, first), 'utf8'), frozen);
    writeFiles(folder, { 'graph.yaml': dgd({ tag: '1.4.0' }) });
    finish(folder);
    assert.deepEqual(
      generationFiles(folder).map((name) => name === first),
      [false],
    );
  });
});
