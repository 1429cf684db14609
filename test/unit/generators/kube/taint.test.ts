import assert from 'node:assert/strict';
import { formatTaint, parseTaint, tolerates, tolerationOf } from '../../../../generators/kube/taint.js';
import { CUSTOM, LEGACY, NEW } from '../../../support/node-objects.js';

function assertRefused(reason, ...texts) {
  for (const text of texts)
    assert.throws(() => parseTaint(text), { name: 'InputError', message: reason }, String(text));
}

describe('taints', () => {
  it('V1: reads key, value and effect', () => {
    assert.deepEqual(parseTaint('gate=true:NoExecute'), { key: 'gate', value: 'true', effect: 'NoExecute' });
    for (const text of [NEW, LEGACY, `example.com/${'k'.repeat(63)}=${'v'.repeat(63)}:PreferNoSchedule`]) {
      assert.equal(formatTaint(parseTaint(text)), text);
    }
  });

  it('V2: writes an empty value back without "="', () => {
    for (const text of ['gate:NoSchedule', 'gate=:NoSchedule'])
      assert.equal(formatTaint(parseTaint(text)), 'gate:NoSchedule');
  });

  it('V5: refuses a taint without an effect', () =>
    assertRefused(/key=value:effect/, 'gate=true', 'gate', 'gate=true:'));

  it('V6: refuses a misspelt effect and extra separators', () => {
    assertRefused(/the effect/, 'gate=true:noschedule', 'gate=true:NoSchedule\n');
    assertRefused(/key=value:effect/, 'a=b:NoSchedule:x', 'a=b=c:NoSchedule');
  });

  it('V7: refuses a bad key', () => {
    const keys = ['=v', '/a', 'a/b/c', '-a', 'a'.repeat(64), 'foo bar=true', 'Example.com/a', `${'a'.repeat(254)}/a`];
    assertRefused(/the key/, ...keys.map((key) => `${key}:NoSchedule`));
  });

  it('V8: refuses a bad value', () =>
    assertRefused(/the value/, ...['b c', 'b/c', 'b'.repeat(64)].map((value) => `a=${value}:NoSchedule`)));

  it('V9: refuses the deletion form', () => assertRefused(/the effect/, 'gate=true:NoSchedule-'));

  it('V10: refuses empty text and what is not text', () =>
    assertRefused(/is not a taint/, '', true, 7, null, [CUSTOM]));

  it('matches tolerations as the scheduler does', () => {
    const gate = parseTaint(CUSTOM);
    const matching = [
      { operator: 'Exists' },
      { key: 'gate', operator: 'Exists' },
      { key: 'gate', value: 'true' },
      tolerationOf(gate),
    ];
    const others = [{ key: 'gate' }, { key: 'gate2', operator: 'Exists' }, { operator: 'Exists', effect: 'NoExecute' }];
    for (const toleration of matching) assert.ok(tolerates([...others, toleration], gate));
    assert.ok(!tolerates(others, gate));
    assert.ok(!tolerates(undefined, gate));
  });
});
