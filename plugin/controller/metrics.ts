import { Counter, Gauge } from 'prom-client';
import type { LedgerChange } from '../../generators/rollout/next-change.js';
import type { GraphStatus } from '../../generators/rollout/status.js';
import { createRegistry, listen, monitoredApp } from '../system/http.js';
import { say } from '../system/terminal.js';

export interface Metrics {
  observe(statuses: readonly GraphStatus[], brokenFolders: number): void;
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
  const ofGraph = ['namespace', 'graph'];
  const perGraph = {
    state: gauge('graph_state', "1 for the graph's state and the reason for it", ...ofGraph, 'state', 'reason'),
    sequence: gauge('graph_sequence', "The sequence of the graph's ledger", ...ofGraph),
    serving: gauge('role_serving_replicas', 'Replicas that serve', ...ofGraph, 'role'),
    floor: gauge('role_floor_replicas', 'Desired replicas less the unavailable budget', ...ofGraph, 'role'),
  };
  const broken = gauge('broken_folders', 'Folders that take no step because of a fault in their files');
  const lastPass = gauge('last_pass_timestamp_seconds', 'When Git and the cluster were last both read');
  const steps = counter('steps_total', 'Steps committed', 'phase');
  const errors = counter('errors_total', 'Failures to reach Git or the cluster');
  const { url, close } = await listen(monitoredApp(registry), address);
  say(`serving metrics on ${url}`);
  return {
    observe(statuses, brokenFolders) {
      for (const metric of Object.values(perGraph)) metric.reset();
      for (const { namespace, name: graph, state, reason = '', sequence, roles } of statuses) {
        perGraph.state.set({ namespace, graph, state, reason }, 1);
        perGraph.sequence.set({ namespace, graph }, sequence);
        for (const { role, serving, floor } of roles) {
          perGraph.serving.set({ namespace, graph, role }, serving);
          perGraph.floor.set({ namespace, graph, role }, floor);
        }
      }
      broken.set(brokenFolders);
      lastPass.setToCurrentTime();
    },
    countSteps: (changes) => changes.forEach(({ action }) => steps.inc({ phase: action })),
    countError: () => errors.inc(),
    close,
  };
}
