import assert from 'node:assert/strict';
import { RECIPE_HEALTH_CHECKS } from '../../../../generators/recipe/health.js';
import { runLua } from '../../../support/health-evaluators.js';

const healthOf = async (kind, object) =>
  (await runLua(RECIPE_HEALTH_CHECKS.find((check) => check.kind === kind)!.lua, object)).status;

describe('the health checks that make recipe waves wait', () => {
  const sourceWith = (valuesObject, targetRevision = 'v2') => ({
    repoURL: 'r',
    chart: 'c',
    targetRevision,
    helm: { valuesObject },
  });
  const source = sourceWith({ driver: { version: '2' }, unset: { key: null } });
  const [olderValues, olderChart] = [
    sourceWith({ driver: { version: '1' } }),
    sourceWith(source.helm.valuesObject, 'v1'),
  ];
  const status = (sync, health, phase?, { compared = source, synced = source }: any = {}) => ({
    sync: { status: sync, comparedTo: { source: compared } },
    health: { status: health },
    operationState: phase && { phase, syncResult: { source: synced } },
  });

  const APPLICATIONS: [string, any, string][] = [
    ['without status', undefined, 'Progressing'],
    ['synced and healthy', status('Synced', 'Healthy', 'Succeeded'), 'Healthy'],
    ['that adopted a release with no sync', status('Synced', 'Healthy'), 'Healthy'],
    [
      'whose status lost a null',
      status('Synced', 'Healthy', 'Succeeded', { compared: sourceWith({ driver: { version: '2' } }) }),
      'Healthy',
    ],
    ['whose chart cannot be fetched', status('Unknown', 'Healthy'), 'Progressing'],
    ['not synced yet', status('OutOfSync', 'Missing'), 'Progressing'],
    ['healthy on older values', status('Synced', 'Healthy', 'Succeeded', { compared: olderValues }), 'Progressing'],
    [
      'healthy with a value since removed',
      status('Synced', 'Healthy', 'Succeeded', { compared: sourceWith({ ...source.helm.valuesObject, more: false }) }),
      'Progressing',
    ],
    ['healthy on an older chart', status('Synced', 'Healthy', 'Succeeded', { compared: olderChart }), 'Progressing'],
    [
      'compared anew, but synced only before',
      status('OutOfSync', 'Healthy', 'Succeeded', { synced: olderChart }),
      'Progressing',
    ],
    ['running its hooks', status('Synced', 'Healthy', 'Running'), 'Progressing'],
    ['whose pods are starting', status('Synced', 'Progressing', 'Succeeded'), 'Progressing'],
    ['whose chart never diffs clean', status('OutOfSync', 'Healthy', 'Succeeded'), 'Healthy'],
    ['whose sync failed', status('OutOfSync', 'Healthy', 'Failed'), 'Degraded'],
    ['degraded', status('Synced', 'Degraded', 'Succeeded'), 'Degraded'],
    [
      'degraded, with the fix yet to sync',
      status('OutOfSync', 'Degraded', 'Failed', { synced: olderValues }),
      'Progressing',
    ],
  ];
  for (const [title, status, expected] of APPLICATIONS) {
    it(`an Application ${title} is ${expected}`, async () =>
      assert.equal(await healthOf('Application', { spec: { source }, status }), expected));
  }

  it("judges another team's Application with several sources", async () => {
    const object = {
      spec: { sources: [source] },
      status: { sync: { status: 'Synced' }, health: { status: 'Healthy' } },
    };
    assert.equal(await healthOf('Application', object), 'Healthy');
  });

  for (const kind of ['NodeWright', 'Skyhook']) {
    it(`a ${kind} is healthy only when its latest spec is complete`, async () => {
      const judge = (status) => healthOf(kind, { metadata: { generation: 2 }, status });
      const expected = {
        complete: 'Healthy',
        erroring: 'Degraded',
        paused: 'Suspended',
        disabled: 'Suspended',
        in_progress: 'Progressing',
        blocked: 'Progressing',
        unknown: 'Progressing',
      };
      for (const [status, health] of Object.entries(expected)) {
        assert.equal(await judge({ status, observedGeneration: 2, completeNodes: '1/2' }), health);
        assert.equal(await judge({ status, observedGeneration: 1 }), 'Progressing');
      }
      assert.equal(await judge(undefined), 'Progressing');
    });
  }
});
