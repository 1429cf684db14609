import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyState, passTime, steadyCluster } from '../../generators/planner/cluster-model.js';
import { ledgerWith, resolveRollout } from '../../generators/project/rollout.js';
import { renderProject } from '../../generators/render/render-project.js';
import { nextChange } from '../../generators/rollout/next-change.js';
import { removeLedger, writeLedger } from '../../plugin/folder/ledger-store.js';
import { loadProject } from '../../plugin/folder/load-project.js';
import { printYaml } from '../../plugin/yaml/print.js';
import { tempFolder } from './cli.js';

/** A DGD with a frontend and one role. */
export function dgd({
  name = 'chat',
  tag = '1.3.0',
  replicas = 2,
  frontendTag = '1.3.0',
  pod = {},
  main = {},
  annotations = {},
  metadata = {},
  component = {},
}: any = {}) {
  const worker = {
    name: 'main',
    image: `r.example.com/vllm:${tag}`,
    resources: { limits: { 'nvidia.com/gpu': 1 } },
    ...main,
  };
  const frontend = { containers: [{ name: 'main', image: `r.example.com/frontend:${frontendTag}` }] };
  return printYaml({
    apiVersion: 'nvidia.com/v1beta1',
    kind: 'DynamoGraphDeployment',
    metadata: { name, ...metadata },
    spec: {
      components: [
        { name: 'frontend', type: 'frontend', podTemplate: { spec: frontend } },
        {
          name: 'worker',
          type: 'worker',
          replicas,
          ...component,
          podTemplate: { metadata: { annotations }, spec: { containers: [worker], ...pod } },
        },
      ],
    },
  });
}

export const object = (kind, name, { apiVersion = 'v1', annotations = undefined, ...rest }: any = {}) =>
  printYaml({ apiVersion, kind, metadata: { name, annotations }, ...rest });

export const load = (folder, options = {}) => loadProject('.', { cwd: folder, ...options });
export const render = (folder, options = {}): any[] => renderProject(load(folder), options);

export function edit(folder, file, change) {
  writeFileSync(join(folder, file), change(readFileSync(join(folder, file), 'utf8')));
}

/** A folder whose graphs are recorded, as after `init`. */
export function recordedFolder(files) {
  const folder = tempFolder({ 'wavegate.yaml': 'version: 1\n', ...files });
  const project = load(folder);
  for (const graph of project.graphs) {
    const rollout = resolveRollout(graph, project.config);
    writeLedger(project.ledgerDir, ledgerWith(project, graph, rollout, { ...rollout.state, sequence: 1 }));
  }
  return folder;
}

/** These folders have no history, which would show that a missing graph was deleted on purpose. */
const asDeleted = (graph): any => (graph.source ? graph : { ...graph, absence: { kind: 'deleted' } });
export const UNWATCHED = { folder: '.', uids: {}, syncerFails: false, serves: () => true };

/** Writes a graph's steps to its ledger as the model earns them, and yields after each. */
export function* steps(folder, name = 'chat') {
  let model;
  for (;;) {
    const project = load(folder);
    const found = project.graphs.find((candidate) => candidate.name === name);
    if (!found) return;
    const graph = asDeleted(found);
    const rollout = resolveRollout(graph, project.config);
    model ??= steadyCluster(rollout.state, rollout.goal.soakSeconds);
    const { decision, change } = nextChange(project, graph, rollout, model, UNWATCHED);
    if (change) {
      if (change.ledger) writeLedger(project.ledgerDir, change.ledger);
      else removeLedger(project.ledgerDir, graph);
      if (change.ledger) model = applyState(model, change.ledger.state);
      yield change;
    } else if (decision.kind === 'done') return;
    else model = passTime(model, rollout.goal.soakSeconds)!.cluster;
  }
}

export const finish = (folder, name?) => [...steps(folder, name)];
export const workersIn = (objects) => objects.filter(({ metadata }) => metadata.annotations['wavegate.dev/role']);
export const waveOf = ({ metadata }) => Number(metadata.annotations['argocd.argoproj.io/sync-wave']);
export const namesOf = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
