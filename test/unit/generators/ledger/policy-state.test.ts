import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeLedger } from '../../../../plugin/folder/ledger-store.js';
import { writeFiles } from '../../../support/cli.js';
import { dgd, load, recordedFolder } from '../../../support/folder.js';

describe('policy.json', () => {
  const FILE = '.wavegate/default.chat/policy.json';
  const folderWith = (policy) =>
    writeFiles(recordedFolder({ 'graph.yaml': dgd() }), { [FILE]: JSON.stringify(policy) });

  it("is written as it was read, with a later release's fields, and goes when there is no policy", () => {
    const rejection = { cause: 'was aborted', evidence: ['a'], goesBack: true, replicas: { worker: 2 }, later: 1 };
    const policy = {
      lastGood: { generation: 'abc', roles: {}, models: ['"\n\u001b</b>', '__proto__'], later: 2 },
      candidate: { fingerprint: 'def', passed: 'all', rejection, later: 3 },
      later: 4,
    };
    const folder = folderWith(policy);
    const { ledgerDir, graphs } = load(folder);
    writeLedger(ledgerDir, graphs[0].ledger!);
    assert.deepEqual(JSON.parse(readFileSync(join(folder, FILE), 'utf8')), policy);
    writeLedger(ledgerDir, { ...graphs[0].ledger!, policy: undefined });
    assert.equal(load(folder).graphs[0].ledger!.policy, undefined);
  });

  it('is an error when it is damaged, and never taken for none', () => {
    const folder = folderWith({ lastGood: null, candidate: { fingerprint: 'def', passed: -1 } });
    assert.throws(() => load(folder), /policy\.json.*candidate\.passed/);
  });
});
