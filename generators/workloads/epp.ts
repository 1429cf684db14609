import { sha256 } from '../base/digest.js';
import type { ComponentSpec, GraphSettings } from '../graph/model.js';
import { dynamoNamespaceOf, eppAccountOf } from '../graph/names.js';
import type { Mount, Volume } from '../graph/pod-schema.js';
import type { EppConfig } from '../graph/shared-schema.js';
import { CLASS_LABEL, NAMESPACE_LABEL } from '../kube/keys.js';
import { CONFIG_MAP, kindIn } from '../kube/kinds.js';
import type { Manifest } from '../kube/manifest.js';
import { graphObject, type ComponentContext } from './context.js';
import { GRPC_HEALTH_PORT, GRPC_PORT, HTTP_PORT } from './defaults.js';
import { accountWith, DISCOVERY_RULES, readRule } from './rbac.js';
import { serviceNameOf } from './services.js';

const POOL_GROUP = 'inference.networking.k8s.io';
const CONFIG_FOLDER = '/etc/epp';
const CONFIG_KEY = 'epp-config-dynamo.yaml';

const EPP_RULES = [
  ...DISCOVERY_RULES,
  readRule(POOL_GROUP, ['inferencepools']),
  readRule('inference.networking.x-k8s.io', ['inferencepools', 'inferenceobjectives', 'inferencemodelrewrites']),
];

function poolNameOf(graph: GraphSettings): string {
  return `${graph.name}-pool`;
}

export function eppConfigRefOf(
  graph: GraphSettings,
  { configMapRef }: EppConfig,
): NonNullable<EppConfig['configMapRef']> {
  return configMapRef ?? { name: `${graph.name}-epp-config`, key: CONFIG_KEY };
}

/** JSON, which is YAML too. */
function inlineConfigOf({ declared }: ComponentContext): string | undefined {
  const config = declared.eppConfig?.config;
  const header = { apiVersion: 'inference.networking.x-k8s.io/v1alpha1', kind: 'EndpointPickerConfig' };
  return config && `${JSON.stringify({ ...header, ...config }, undefined, 2)}\n`;
}

/** With an `eppConfig` it is the older EPP, written in Go. The native one takes no flags and has another home. */
function launchOf(
  graph: GraphSettings,
  config: EppConfig | undefined,
): { args?: string[]; mounts: Mount[]; volumes: Volume[] } {
  const cache = { name: 'hf-cache', emptyDir: {} };
  if (!config) return { mounts: [{ name: cache.name, mountPath: '/home/dynamo/.cache' }], volumes: [cache] };
  const { key, ...configMap } = eppConfigRefOf(graph, config);
  return {
    args: [
      ...['--pool-name', poolNameOf(graph), '--pool-namespace', graph.namespace, '--pool-group', POOL_GROUP],
      ...['-v', '4', '--zap-encoder', 'json'],
      ...['--grpc-port', String(GRPC_PORT.containerPort), '--grpc-health-port', String(GRPC_HEALTH_PORT.containerPort)],
      ...['--config-file', `${CONFIG_FOLDER}/${CONFIG_KEY}`],
    ],
    mounts: [
      { name: 'epp-config', mountPath: CONFIG_FOLDER, readOnly: true },
      { name: cache.name, mountPath: '/home/nonroot/.cache' },
    ],
    volumes: [{ name: 'epp-config', configMap: { ...configMap, items: [{ key, path: CONFIG_KEY }] } }, cache],
  };
}

/** The EPP's spec with its arguments and volumes, which name the graph's pool and configuration. */
export function eppSpecOf(context: ComponentContext): ComponentSpec {
  const { graph, spec, declared } = context;
  const { args, mounts, volumes } = launchOf(graph, declared.eppConfig);
  const ownMounts = spec.main.volumeMounts ?? [];
  const ownVolumes = spec.pod?.volumes ?? [];
  const inlineConfig = inlineConfigOf(context);
  return {
    ...spec,
    // The EPP reads its configuration once, so an edit must restart it.
    annotations: { ...spec.annotations, ...(inlineConfig && { 'checksum/epp-config': sha256(inlineConfig) }) },
    main: {
      args,
      ...spec.main,
      volumeMounts: [
        ...mounts.filter((mount) => !ownMounts.some((own) => own.mountPath === mount.mountPath)),
        ...ownMounts,
      ],
    },
    pod: {
      ...spec.pod,
      volumes: [...volumes.filter(({ name }) => !ownVolumes.some((own) => own.name === name)), ...ownVolumes],
    },
  };
}

export function eppObjectsOf(context: ComponentContext): Manifest[] {
  const { graph, spec } = context;
  const inlineConfig = inlineConfigOf(context);
  const pool = {
    selector: { matchLabels: { [CLASS_LABEL]: 'worker', [NAMESPACE_LABEL]: dynamoNamespaceOf(graph, spec) } },
    targetPorts: [{ number: HTTP_PORT.containerPort }],
    endpointPickerRef: { kind: 'Service', name: serviceNameOf(context), port: { number: GRPC_PORT.containerPort } },
  };
  return [
    ...accountWith(EPP_RULES, eppAccountOf(graph.name), graph),
    ...(inlineConfig
      ? [graphObject(CONFIG_MAP, eppConfigRefOf(graph, {}).name, graph, { data: { [CONFIG_KEY]: inlineConfig } })]
      : []),
    graphObject(kindIn(`${POOL_GROUP}/v1`, 'InferencePool'), poolNameOf(graph), graph, { spec: pool }),
  ];
}
