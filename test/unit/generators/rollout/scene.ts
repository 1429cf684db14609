import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { renderProject } from '../../../../generators/render/render-project.js';
import { assess } from '../../../../generators/rollout/assess.js';
import { groupByGraph } from '../../../../generators/rollout/cluster-view.js';
import { Application } from '../../../../generators/syncer/application.js';
import { writeLedger } from '../../../../plugin/folder/ledger-store.js';
import { writeFiles } from '../../../support/cli.js';
import { dgd, load, recordedFolder } from '../../../support/folder.js';

export const NOW = Date.parse('2026-03-02T12:00:00Z');
export const ago = (seconds) => NOW - seconds * 1000;
const stamp = (seconds) => new Date(ago(seconds)).toISOString();

export function setReady(pod, isReady, secondsAgo = 10, waiting?) {
  pod.status.conditions = [
    { type: 'Ready', status: isReady ? 'True' : 'False', lastTransitionTime: stamp(secondsAgo) },
  ];
  pod.status.containerStatuses = waiting ? [{ state: { waiting: { reason: waiting } } }] : [];
}

function podsOf({ metadata: { name, namespace }, spec }) {
  return Array.from({ length: spec.replicas }, (_, at) => {
    const labels = spec.template.metadata.labels;
    const metadata = { name: `${name}-${at}`, namespace, labels, creationTimestamp: stamp(86_400) };
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata, status: {} };
    setReady(pod, true, 86_400);
    return pod;
  });
}

/** A folder and what its cluster holds: at first one graph of two workers, ready for a day, whose cluster is noted. */
export class Scene {
  objects: any[] = [];
  application?: Application;
  readonly folder: string;

  constructor(
    readonly name = 'chat',
    graph = {},
    settings = '',
  ) {
    this.folder = recordedFolder({
      'wavegate.yaml': `soakSeconds: 30\ndeadlineSeconds: 60\n${settings}`,
      'graph.yaml': dgd({ name, ...graph }),
    });
    this.sync().commit().sync();
  }

  get project() {
    return { ...load(this.folder), path: this.name };
  }

  get workloads() {
    return this.objects.filter(({ metadata }) => metadata.annotations?.['wavegate.dev/role']);
  }

  get anchor() {
    return this.objects.find(({ metadata }) => metadata.name === `${this.name}-wavegate`);
  }

  /** The workers' pods, those of the newest generation last. */
  get pods() {
    const names = this.project.graphs[0]!.ledger!.generations.map(({ roles }) => roles.worker!.workload.metadata.name);
    return names.flatMap((name) =>
      this.objects.filter(({ metadata }) => metadata.name.startsWith(`${name}-`) && !metadata.uid),
    );
  }

  edit(graph) {
    if (graph) writeFiles(this.folder, { 'graph.yaml': dgd({ name: this.name, ...graph }) });
    else rmSync(join(this.folder, 'graph.yaml'));
    return this;
  }

  /** Applies the render, with every pod ready. */
  sync() {
    const applied = structuredClone(renderProject(this.project)) as any[];
    for (const object of applied) {
      Object.assign(object.metadata, { uid: `uid-${object.metadata.name}`, generation: 1 });
      object.metadata.annotations['argocd.argoproj.io/tracking-id'] = 'app:/:';
      object.status = { observedGeneration: 1 };
    }
    this.objects = [...applied, ...applied.filter(({ kind }) => kind === 'Deployment').flatMap(podsOf)];
    return this;
  }

  commit(more = {}) {
    const { project } = this;
    for (const { ledger } of this.assess(more).changes) writeLedger(project.ledgerDir, ledger!);
    return this;
  }

  /** Commits each step that is due, and yields before it is live. */
  *steps() {
    for (let change; ([change] = this.sync().assess().changes).length > 0; yield change) this.commit();
  }

  /** Takes the first step of an upgrade, and makes it live. */
  surge() {
    return this.edit({ tag: '1.4.0' }).commit().sync();
  }

  syncing(operationState, revision = 'one') {
    const status = { sync: { revision }, operationState: { startedAt: 'noon', ...operationState } };
    this.application = Application.parse({ metadata: { name: 'app', namespace: 'argocd' }, status });
    return this;
  }

  view(more = {}, ...others: Scene[]) {
    return {
      live: groupByGraph([this, ...others].flatMap(({ objects }) => objects)),
      argoNamespace: 'argocd',
      applications: new Map(this.application ? [['argocd/app', this.application]] : []),
      ...more,
    };
  }

  assess(more = {}) {
    return assess([this.project], this.view(more), NOW);
  }
}
