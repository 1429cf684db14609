import type { Fields } from '../base/records.js';
import { CONTAINER_DEFAULTS, UID } from '../kube/container-defaults.js';
import { installLabels, installName, type FollowedRepository, type InstallSettings } from './settings.js';

export const HTTP_PORT = 8080;
export const LISTEN_ADDRESS = `0.0.0.0:${HTTP_PORT}`;
export const SECRET_FOLDER = '/etc/wavegate/secret';

interface GitAccess {
  /** What the component's Secret must hold. */
  readonly keys: readonly string[];
  readonly env: Record<string, string>;
}

function sshCommand(): string {
  const options = [
    'BatchMode=yes',
    'IdentitiesOnly=yes',
    'StrictHostKeyChecking=yes',
    `UserKnownHostsFile=${SECRET_FOLDER}/known_hosts`,
  ];
  return `ssh -i ${SECRET_FOLDER}/identity ${options.map((option) => `-o ${option}`).join(' ')}`;
}

/** Git reads the Secret's files on each use, so a rotated credential needs no restart. */
export function gitAccessTo(repository: FollowedRepository, component: ServicePod['component']): GitAccess {
  const { url, hasCa, proxy } = repository;
  const { name, email, signs }: Partial<FollowedRepository> = component === 'advance' ? repository : {};
  const origin = /^https?:\/\/[^/]+/.exec(url)?.[0];
  const login = origin ? ['username', 'password'] : ['identity', 'known_hosts'];
  const lines = login.map((key) => `printf '${key}=%s\\n' "$(cat ${SECRET_FOLDER}/${key})"`);
  const settings = Object.entries({
    ...(origin && { [`credential.${origin}.helper`]: `!f() { ${lines.join('; ')}; }; f` }),
    ...(hasCa && { 'http.sslCAInfo': `${SECRET_FOLDER}/ca.crt` }),
    ...(proxy && { 'http.proxy': proxy }),
    ...(name && { 'user.name': name }),
    ...(email && { 'user.email': email }),
    ...(signs && { 'commit.gpgSign': 'true', 'gpg.format': 'ssh', 'user.signingKey': `${SECRET_FOLDER}/signingKey` }),
  });
  const numbered = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ]);
  return {
    keys: [...login, ...(hasCa ? ['ca.crt'] : []), ...(signs ? ['signingKey'] : [])],
    env: {
      ...(settings.length > 0 && { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(numbered) }),
      ...(!origin && { GIT_SSH_COMMAND: sshCommand() }),
    },
  };
}

interface ServicePod {
  readonly component: 'advance' | 'generator';
  readonly repository: FollowedRepository;
  /** For the image's entry point, which is `wavegate`. */
  readonly args: readonly string[];
  readonly env?: Record<string, string>;
  readonly annotations?: Record<string, string>;
  readonly volumes?: readonly Fields[];
  readonly volumeMounts?: readonly Fields[];
  readonly podFields: Fields;
}

/** The spec of a one-pod Deployment that writes only to /tmp and has the Secret of its own name mounted. */
export function deploymentSpec(settings: InstallSettings, pod: ServicePod): Fields {
  const { component, args, annotations, volumes = [], volumeMounts = [] } = pod;
  const labels = installLabels(settings, component);
  const env = { HOME: '/tmp', ...gitAccessTo(pod.repository, component).env, ...pod.env };
  const httpGet = { path: '/healthz', port: 'http' };
  const container = {
    name: component,
    image: settings.image,
    args,
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    ports: [{ name: 'http', containerPort: HTTP_PORT }],
    readinessProbe: { httpGet, timeoutSeconds: 5 },
    // Patient, as the process does not answer while Kustomize builds a folder.
    livenessProbe: { httpGet, timeoutSeconds: 10, periodSeconds: 30, failureThreshold: 10 },
    ...CONTAINER_DEFAULTS,
    volumeMounts: [
      { name: 'tmp', mountPath: '/tmp' },
      { name: 'secret', mountPath: SECRET_FOLDER, readOnly: true },
      ...volumeMounts,
    ],
  };
  return {
    replicas: 1,
    selector: { matchLabels: labels },
    template: {
      metadata: {
        labels,
        annotations: { 'prometheus.io/scrape': 'true', 'prometheus.io/port': String(HTTP_PORT), ...annotations },
      },
      spec: {
        ...pod.podFields,
        securityContext: { fsGroup: UID },
        containers: [container],
        volumes: [
          { name: 'tmp', emptyDir: {} },
          { name: 'secret', secret: { secretName: installName(settings, component), defaultMode: 0o440 } },
          ...volumes,
        ],
      },
    },
  };
}
