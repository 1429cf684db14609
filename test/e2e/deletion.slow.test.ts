import assert from 'node:assert/strict';
import { decode } from './harness/graph-source.js';
import { nameOf } from './harness/kinds.js';
import { isTerminating, uidsOf } from './harness/pods.js';
import { scenario } from './harness/scenario.js';

const SYNCERS = {
  Application: { retain: {}, delete: {} },
  Kustomization: {
    retain: { flux: { spec: { deletionPolicy: 'Orphan' } } },
    delete: { flux: { spec: { deletionPolicy: 'Delete' } } },
  },
};

/** Deletes the Application or Kustomization while two generations serve, and gives what there was before. */
async function deleteInMidRollout(s) {
  await s.deploy(decode('a', { replicas: 1 }));
  await s.editAndStopAt(decode('b', { replicas: 1 }), ({ phase }) => phase === 'surge');
  const before = await s.objects();
  await s.world.remove(s.syncer.object());
  await s.until('the finalizer to finish', () => !s.syncer.object());
  return before;
}

for (const [kind, options] of Object.entries(SYNCERS)) {
  describe(`deleting the ${kind}`, () => {
    scenario(
      'leaves every object with onDelete: retain',
      { ...options.retain, config: { onDelete: 'retain' } },
      async (s) => {
        const before = await deleteInMidRollout(s);
        const after = (await s.objects()).filter((object) => !isTerminating(object));
        assert.deepEqual(after.map(nameOf), before.map(nameOf));
        assert.deepEqual(uidsOf(after), uidsOf(before));
      },
    );

    scenario(
      'leaves nothing with onDelete: delete',
      { ...options.delete, config: { onDelete: 'delete' }, breaks: /^(floor|cleanup):/ },
      async (s) => {
        await deleteInMidRollout(s);
        let left;
        await s.until(
          () => `${left.map(nameOf)} to go`,
          async () => (left = await s.objects()).length === 0,
        );
      },
    );
  });
}
