import { isFields, type Fields } from '../base/records.js';
import { isWorker, type ComponentSpec, type DynamoContainer } from '../graph/model.js';
import { hasGate } from '../graph/runtime-version.js';

export const HTTP_PORT = { name: 'http', containerPort: 8000, protocol: 'TCP' };
export const SYSTEM_PORT = { name: 'system', containerPort: 9090, protocol: 'TCP' };
export const GRPC_PORT = { name: 'grpc', containerPort: 9002, protocol: 'TCP' };
export const GRPC_HEALTH_PORT = { name: 'grpc-health', containerPort: 9003, protocol: 'TCP' };
export type Port = typeof HTTP_PORT;

const SHELL = ['/bin/sh', '-c'];

function httpGet(port: Port, path: string): Fields {
  return { httpGet: { path, port: port.name } };
}

export const FRONTEND_DEFAULTS: DynamoContainer = {
  command: ['python3'],
  args: ['-m', 'dynamo.frontend'],
  ports: [HTTP_PORT],
  env: { DYNAMO_PORT: '8000', DYN_HTTP_PORT: '8000' },
  livenessProbe: {
    ...httpGet(HTTP_PORT, '/live'),
    initialDelaySeconds: 15,
    periodSeconds: 10,
    timeoutSeconds: 1,
    failureThreshold: 3,
  },
  readinessProbe: {
    ...httpGet(HTTP_PORT, '/health'),
    initialDelaySeconds: 10,
    periodSeconds: 10,
    timeoutSeconds: 3,
    failureThreshold: 3,
  },
};

const EPP_PROBE = { grpc: { port: GRPC_HEALTH_PORT.containerPort, service: 'inference-extension' }, periodSeconds: 10 };

const EPP_DEFAULTS: DynamoContainer = {
  ports: [GRPC_PORT, GRPC_HEALTH_PORT, { ...SYSTEM_PORT, name: 'metrics' }],
  env: { USE_STREAMING: 'true', RUST_LOG: 'info', DYN_ENFORCE_DISAGG: 'false' },
  livenessProbe: { ...EPP_PROBE, initialDelaySeconds: 5 },
  readinessProbe: { ...EPP_PROBE, initialDelaySeconds: 5 },
  startupProbe: { ...EPP_PROBE, failureThreshold: 180 },
};

function workerDefaults(runtimeVersion: string | undefined): DynamoContainer {
  const failureThreshold = hasGate(runtimeVersion, 'increasedWorkerFailureThreshold') ? 3 : 1;
  return {
    command: SHELL,
    ports: [SYSTEM_PORT, { name: 'nixl', containerPort: 19090, protocol: 'TCP' }],
    env: {
      DYN_FORWARDPASS_METRIC_PORT: '20380',
      DYN_HEALTH_CHECK_ENABLED: String(hasGate(runtimeVersion, 'canaryHealthChecks')),
      DYN_SYSTEM_ENABLED: 'true',
      DYN_SYSTEM_PORT: '9090',
      DYN_SYSTEM_USE_ENDPOINT_HEALTH_STATUS: '["generate"]',
      NIXL_TELEMETRY_ENABLE: 'n',
      NIXL_TELEMETRY_EXPORTER: 'prometheus',
      NIXL_TELEMETRY_PROMETHEUS_PORT: '19090',
    },
    livenessProbe: { ...httpGet(SYSTEM_PORT, '/live'), periodSeconds: 5, timeoutSeconds: 4, failureThreshold },
    readinessProbe: { ...httpGet(SYSTEM_PORT, '/health'), periodSeconds: 10, timeoutSeconds: 4, failureThreshold: 3 },
    startupProbe: { ...httpGet(SYSTEM_PORT, '/live'), periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 720 },
  };
}

/** What Dynamo's operator gives the main container of each type. */
export function mainDefaultsOf(spec: ComponentSpec): DynamoContainer {
  if (isWorker(spec)) return workerDefaults(spec.runtimeVersion);
  if (spec.type === 'frontend') return FRONTEND_DEFAULTS;
  return spec.type === 'epp' ? EPP_DEFAULTS : { command: SHELL };
}

/** The port that the component's Service exposes. */
export function servedPortOf({ type }: ComponentSpec): Port {
  if (type === 'frontend') return HTTP_PORT;
  return type === 'epp' ? GRPC_PORT : SYSTEM_PORT;
}

const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];
const PROBE_HANDLERS = ['exec', 'grpc', 'httpGet', 'tcpSocket'];

/** A probe replaces the default whole. One that only gives timings would be refused, so it adjusts the default instead. */
export function withWholeProbes(own: DynamoContainer, defaults: DynamoContainer): DynamoContainer {
  return PROBES.reduce((container, key) => {
    const [probe, base] = [own[key], defaults[key] ?? defaults.livenessProbe];
    const isPartial = isFields(probe) && !PROBE_HANDLERS.some((handler) => handler in probe);
    return isPartial && isFields(base) ? { ...container, [key]: { ...base, ...probe } } : container;
  }, own);
}
