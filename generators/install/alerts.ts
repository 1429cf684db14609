import type { Fields } from '../base/records.js';
import type { Manifest } from '../kube/manifest.js';
import { installLabels, installName, installObjectMaker, type InstallSettings } from './settings.js';

const API_VERSION = 'monitoring.coreos.com/v1';

/** With no pod and no reason, so that neither a new pod nor a reason that flaps starts an alert's time anew. */
const BY_GRAPH = 'job, namespace, exported_namespace, graph, group';
/** A scrape without `honor_labels` moves the graph's namespace aside for the pod's. */
const GRAPH = '{{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.graph }}';

function rule(name: string, severity: string, duration: string, expr: string, summary: string): Fields {
  return { alert: `Wavegate${name}`, expr, for: duration, labels: { severity }, annotations: { summary } };
}

/** A rules file. `job` keeps the rules to one installation. */
export function alertRules(job?: string): Fields {
  function metric(name: string, ...matchers: string[]): string {
    const all = job ? [`job="${job}"`, ...matchers] : matchers;
    return `wavegate_${name}${all.length > 0 ? `{${all.join(', ')}}` : ''}`;
  }
  const rules = [
    rule(
      'GraphStalled',
      'warning',
      '5m',
      `max by (${BY_GRAPH}) (${metric('graph_state', 'state="stalled"')})`,
      `${GRAPH} needs a person. "wavegate status" says why.`,
    ),
    rule(
      'BelowFloor',
      'critical',
      '15m',
      `max by (${BY_GRAPH}, role) (${metric('role_floor_replicas')} - ${metric('role_serving_replicas')}) > 0`,
      `{{ $labels.role }} of ${GRAPH} is {{ $value }} below its floor of serving replicas.`,
    ),
    rule(
      'AwaitingPromotion',
      'info',
      '4h',
      // The range bridges a restart of `advance`.
      `max by (${BY_GRAPH}) (max_over_time(${metric('graph_state', 'reason="AwaitingPromotion"')}[5m]))`,
      `${GRAPH} has waited 4 hours for "wavegate promote".`,
    ),
    rule(
      'BrokenFolders',
      'warning',
      '10m',
      `max by (job) (${metric('broken_folders')}) > 0`,
      'Folders with a fault in their files take no step. The log of advance names them.',
    ),
    rule(
      'NoRecentPass',
      'warning',
      '5m',
      `time() - max by (job) (${metric('last_pass_timestamp_seconds')}) > 600`,
      'For over 10 minutes, advance has been unable to read Git or a cluster.',
    ),
    rule(
      'AdvanceAbsent',
      'critical',
      '10m',
      `absent(${metric('last_pass_timestamp_seconds')})`,
      'Prometheus has no metrics from advance. If it is down, no rollout moves.',
    ),
  ];
  return { groups: [{ name: 'wavegate', rules }] };
}

/** Prometheus's operator ignores the pod's scrape annotations, and names the job after the PodMonitor. */
export function alertObjects(settings: InstallSettings): Manifest[] {
  const make = installObjectMaker(settings, 'advance');
  const scrape = {
    selector: { matchLabels: installLabels(settings, 'advance') },
    podMetricsEndpoints: [{ port: 'http', honorLabels: true }],
  };
  const job = `${settings.namespace}/${installName(settings, 'advance')}`;
  return [
    make(API_VERSION, 'PodMonitor', { spec: scrape }),
    make(API_VERSION, 'PrometheusRule', { spec: alertRules(job) }),
  ];
}
