import { fieldsOf, isFields, tidy, type Fields } from '../base/records.js';
import { DEFAULT_SHELL, isPython } from '../graph/launches.js';
import { isWorker, type Component, type ComponentSpec, type DynamoContainer, type Env } from '../graph/model.js';
import { handlersOf, PROBES } from '../graph/pod-checks.js';
import { hasGate, resolveRuntimeVersion } from '../graph/runtime-version.js';
import { matchesStrictly } from '../graph/scopes.js';

export const HTTP_PORT = { name: 'http', containerPort: 8000, protocol: 'TCP' };
export const SYSTEM_PORT = { name: 'system', containerPort: 9090, protocol: 'TCP' };
export const GRPC_PORT = { name: 'grpc', containerPort: 9002, protocol: 'TCP' };
export const GRPC_HEALTH_PORT = { name: 'grpc-health', containerPort: 9003, protocol: 'TCP' };
export type Port = typeof HTTP_PORT;

function httpGet(port: Port, path: string): Fields {
  return { httpGet: { path, port: port.name } };
}

const FRONTEND_DEFAULTS: DynamoContainer = {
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

function strictEnvOf(component: Component, router: DynamoContainer): Env {
  return matchesStrictly(component, router) ? { DYN_NAMESPACE_PREFIX_STRICT: 'true' } : {};
}

/** An interpreter alone needs the default arguments. After a whole command they make the frontend exit. */
function takesDefaultArgs({ command }: DynamoContainer, runtimeVersion: string | undefined): boolean {
  if (!command) return true;
  const pythonAt = command.findIndex(isPython);
  if (pythonAt < 0) return !hasGate(runtimeVersion, 'frontendCommand');
  return command.slice(pythonAt + 1).every((word) => /^-[^mc]+$/.test(word));
}

/** Of a frontend's main container, or of a frontend sidecar, which has its own image's version. */
export function frontendDefaultsOf(component: Component, own: DynamoContainer): DynamoContainer {
  const { main, runtimeVersion } = component.spec;
  const version = own === main ? runtimeVersion : resolveRuntimeVersion(own.image ?? '');
  const startupProbe = { ...httpGet(HTTP_PORT, '/live'), periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 30 };
  return {
    ...FRONTEND_DEFAULTS,
    args: takesDefaultArgs(own, version) ? FRONTEND_DEFAULTS.args : undefined,
    env: { ...FRONTEND_DEFAULTS.env, ...strictEnvOf(component, own) },
    ...(hasGate(version, 'frontendStartupProbe') && { startupProbe }),
  };
}

const SIDECAR_TIMINGS = { periodSeconds: 5, timeoutSeconds: 4, failureThreshold: 3 };

/** The sidecar starts before its engine, so its startup probe does not wait for a model. */
export const RUNTIME_SIDECAR_DEFAULTS: DynamoContainer = {
  ports: [SYSTEM_PORT],
  env: { DYN_SYSTEM_ENABLED: 'true', DYN_SYSTEM_PORT: '9090' },
  livenessProbe: { ...httpGet(SYSTEM_PORT, '/live'), ...SIDECAR_TIMINGS },
  readinessProbe: { ...httpGet(SYSTEM_PORT, '/health'), ...SIDECAR_TIMINGS },
  startupProbe: { ...httpGet(SYSTEM_PORT, '/live'), periodSeconds: 2, timeoutSeconds: 1, failureThreshold: 30 },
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
    command: DEFAULT_SHELL,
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
export function mainDefaultsOf(component: Component): DynamoContainer {
  const { spec, declared } = component;
  if (isWorker(spec)) return workerDefaults(spec.runtimeVersion);
  if (spec.type === 'frontend') return frontendDefaultsOf(component, spec.main);
  if (spec.type !== 'epp') return { command: DEFAULT_SHELL };
  const home: Env = declared.eppConfig ? {} : { HOME: '/home/dynamo' };
  return { ...EPP_DEFAULTS, env: { ...EPP_DEFAULTS.env, ...home, ...strictEnvOf(component, spec.main) } };
}

/** The port that the component's Service exposes. */
export function servedPortOf({ type }: ComponentSpec): Port {
  if (type === 'frontend') return HTTP_PORT;
  return type === 'epp' ? GRPC_PORT : SYSTEM_PORT;
}

/** `ports: []`, which the canonical spec takes for absent. */
export function declinesPorts({ spec, declared }: Component): boolean {
  return declared.main.ports?.length === 0 && hasGate(spec.runtimeVersion, 'emptyPorts');
}

/** Probes that name a port get its number. */
export function withoutPorts<Own extends Pick<DynamoContainer, 'ports'> & Fields>(container: Own): Own {
  const numbered = (value: unknown, key: string): unknown =>
    (key === 'port' && container.ports?.find(({ name }) => name === value)?.containerPort) || value;
  const probes = PROBES.map((key) => [key, container[key] && tidy(fieldsOf(container[key]), numbered)]);
  return { ...container, ...Object.fromEntries(probes), ports: undefined };
}

/** A probe replaces the default whole. One that only gives timings would be refused, so it adjusts the default instead. */
export function withWholeProbes(own: DynamoContainer, defaults: DynamoContainer): DynamoContainer {
  return PROBES.reduce<DynamoContainer>((container, key) => {
    const [probe, base] = [own[key], defaults[key] ?? defaults.livenessProbe];
    const isPartial = isFields(probe) && handlersOf(probe)?.length === 0;
    return isPartial && isFields(base) ? { ...container, [key]: { ...base, ...probe } } : container;
  }, own);
}
