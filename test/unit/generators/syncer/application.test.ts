import assert from 'node:assert/strict';
import { findApplicationName } from '../../../../generators/syncer/application.js';

describe("an anchor's Application", () => {
  const found = (marks) =>
    findApplicationName(
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'chat-wavegate', ...marks } },
      'argocd',
    );
  const tracked = (id) => ({ 'argocd.argoproj.io/tracking-id': `${id}:/ConfigMap:default/chat-wavegate` });

  it('is named by the tracking annotation, before any label', () => {
    const labels = { 'app.kubernetes.io/instance': 'other' };
    assert.deepEqual(found({ labels, annotations: tracked('chat') }), { namespace: 'argocd', name: 'chat' });
    assert.deepEqual(found({ annotations: tracked('team_chat') }), { namespace: 'team', name: 'chat' });
  });

  for (const label of ['app.kubernetes.io/instance', 'argocd.argoproj.io/instance']) {
    it(`is named by the label ${label}`, () => {
      assert.deepEqual(found({ labels: { [label]: 'chat' } }), { namespace: 'argocd', name: 'chat' });
    });
  }

  it('is unknown without a mark', () => assert.equal(found({}), undefined));
});
