import { Counter, Gauge } from 'prom-client';
import type { PoolStatus } from '../../generators/rollout/fleet-pools.js';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { createRegistry, listen, monitoredApp } from '../system/http.js';
import { say } from '../system/terminal.js';

export interface Metrics {
  observe(
    statuses: readonly GraphStatus[],
    pools: readonly PoolStatus[],
    brokenFolders: number,
    isFresh: boolean,
  ): void;
  countSteps(changes: readonly LedgerChange[]): void;
  countError(): void;
  close(): Promise<void>;
}

export async function serveMetrics(address: string): Promise<Metrics> {
  const registry = createRegistry();
  const registers = [registry];
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `wavegate_${name}`, help, labelNames, registers });
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name: `wavegate_${name}`, help, labelNames, registers });
  const ofGraph = ['namespace', 'graph', 'group'];
  const perGraph = {
    state: gauge('graph_state', "1 for the graph's state and the reason for it", ...ofGraph, 'state', 'reason'),
    sequence: gauge('graph_sequence', "The sequence of the graph's ledger", ...ofGraph),
    serving: gauge('role_serving_replicas', 'Replicas that serve', ...ofGraph, 'role'),
    floor: gauge('role_floor_replicas', 'Desired replicas less the unavailable budget', ...ofGraph, 'role'),
  };
  const poolGpus = gauge('pool_gpus', "A group's GPUs: `total`, `held` or `reserved`", 'group', 'use');
  const broken = gauge('broken_folders', 'Folders that take no step because of a fault in their files');
  const lastPass = gauge('last_pass_timestamp_seconds', 'When Git and the cluster were last both read');
  const steps = counter('steps_total', 'Steps committed', 'phase');
  const errors = counter('errors_total', 'Failures to reach Git or the cluster');
  const { url, close } = await listen(monitoredApp(registry), address);
  say(`serving metrics on ${url}`);
  return {
    observe(statuses, pools, brokenFolders, isFresh) {
      for (const metric of [poolGpus, ...Object.values(perGraph)]) metric.reset();
      for (const { namespace, name: graph, group, state, reason = '', sequence, roles } of statuses) {
        const labels = { namespace, graph, ...(group && { group }) };
        perGraph.state.set({ ...labels, state, reason }, 1);
        perGraph.sequence.set(labels, sequence);
        for (const { role, serving, floor } of roles) {
          perGraph.serving.set({ ...labels, role }, serving);
          perGraph.floor.set({ ...labels, role }, floor);
        }
      }
      for (const { group, gpus: total, held, reserved } of pools)
        for (const [use, gpus] of Object.entries({ total, held, reserved })) poolGpus.set({ group, use }, gpus);
      broken.set(brokenFolders);
      if (isFresh) lastPass.setToCurrentTime();
    },
    countSteps: (changes) => changes.forEach(({ action }) => steps.inc({ phase: action })),
    countError: () => errors.inc(),
    close,
  };
}
