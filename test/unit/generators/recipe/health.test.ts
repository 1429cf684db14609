import assert from 'node:assert/strict';
import { parseTunings, tuningWait } from '../../../../generators/nodes/readiness.js';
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
    ...[
      ['before', '11:59:58', 'Progressing'],
      ['after', '12:00:01', 'Healthy'],
    ].map(([when, time, expected]): [string, any, string] => {
      const stale = status('OutOfSync', 'Healthy', 'Succeeded');
      stale.operationState.finishedAt = '2026-03-02T12:00:00Z';
      return [`judged ${when} its sync ended`, { ...stale, reconciledAt: `2026-03-02T${time}Z` }, expected!];
    }),
    [
      'healthy on other parameters',
      status('Synced', 'Healthy', 'Succeeded', {
        compared: { ...source, helm: { ...source.helm, parameters: [{ name: 'a', value: 'b' }] } },
      }),
      'Progressing',
    ],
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
      assert.equal(
        await healthOf('Application', { spec: { source, syncPolicy: { automated: {} } }, status }),
        expected,
      ));
  }

  it('does not wait for a child on manual sync to be synced again', async () => {
    const behind = status('OutOfSync', 'Healthy', 'Succeeded', { synced: olderChart });
    assert.equal(await healthOf('Application', { spec: { source }, status: behind }), 'Healthy');
  });

  /** At generation 3. The operator stamped generation 2, when it last turned complete. */
  const ready = (holds, observedGeneration = 3) => [{ type: 'Ready', status: holds, observedGeneration, message: 'm' }];
  const older = (version) => ({
    conditions: [{ type: 'skyhook.nvidia.com/Transition', status: 'True', observedGeneration: 3 }],
    nodeState: { a: { [`tune|${version}`]: {} } },
  });
  const untolerated = { type: 'TaintNotTolerable', status: 'True', message: 'Node a has a taint' };
  const TUNINGS: [string, string, object, string, RegExp][] = [
    ['after an edit that needs no node work', 'complete', { conditions: ready('True') }, 'Healthy', /^open$/],
    ['before the operator sees an edit', 'complete', { conditions: ready('True', 2) }, 'Progressing', /generation 2/],
    ['just after a new version', 'complete', { conditions: ready('False') }, 'Progressing', /is not ready/],
    ['that fails in an upgrade', 'erroring', { conditions: ready('False') }, 'Degraded', /is erroring/],
    ['that is paused in an upgrade', 'paused', { conditions: ready('False') }, 'Suspended', /is paused/],
    [
      'that is blocked',
      'blocked',
      { conditions: [...ready('False'), untolerated] },
      'Progressing',
      /Node a has a taint/,
    ],
    ['with no Ready condition, after a harmless edit', 'complete', older('2.0'), 'Healthy', /^open$/],
    ['with no Ready condition, after a new version', 'complete', older('1.0'), 'Progressing', /install tune 2.0/],
  ];
  for (const [title, status, more, health, wait] of TUNINGS) {
    it(`a tuning ${title} is ${health}, and the gate agrees`, async () => {
      const tuning: any = {
        metadata: { name: 'm', generation: 3 },
        spec: { packages: { tune: { version: '2.0' } } },
        status: { status, observedGeneration: 2, ...more },
      };
      assert.equal(await healthOf('Skyhook', tuning), health);
      assert.match(tuningWait(parseTunings([tuning])[0]) ?? 'open', wait);
    });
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
